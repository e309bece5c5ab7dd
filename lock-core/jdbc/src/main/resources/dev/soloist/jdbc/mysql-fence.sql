-- The highest fencing token that each resource has seen, for MySQL and MariaDB.
create table if not exists soloist_fence (
  resource varbinary(512) not null primary key,
  token    bigint         not null
) engine = InnoDB
