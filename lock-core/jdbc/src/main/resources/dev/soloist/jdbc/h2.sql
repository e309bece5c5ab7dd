-- Soloist's table for H2, format 1.
-- Text is stored as UTF-8 bytes, so that no collation takes two different names for one.
create table if not exists soloist_records (
  namespace      varbinary(64)   not null,
  record_key     varbinary(1024) not null,
  record_version varbinary(36)   not null,
  format_version int             not null,
  content        varbinary(204800),
  primary key (namespace, record_key)
)
