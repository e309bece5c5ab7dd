-- Soloist's table for MySQL and MariaDB, format 1.
-- Text is stored as UTF-8 bytes, so that no collation takes two different names for one.
create table if not exists soloist_records (
  namespace      varbinary(64)   not null,
  record_key     varbinary(1024) not null,
  record_version varbinary(36)   not null,
  format_version int             not null,
  content        mediumblob,
  primary key (namespace, record_key)
) engine = InnoDB row_format = dynamic
