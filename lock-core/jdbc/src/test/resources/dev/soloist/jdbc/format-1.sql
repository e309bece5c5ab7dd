create table soloist_records (
  namespace      varbinary(64)   not null,
  record_key     varbinary(1024) not null,
  record_version varbinary(36)   not null,
  format_version int             not null,
  content        mediumblob,
  primary key (namespace, record_key)
)
