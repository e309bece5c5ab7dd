-- No unique constraints, so that a duplicate would show. A real shop has them as well as the lock.
create table if not exists charges (order_id bigint not null);
create table if not exists settlements (firing timestamptz not null, charges bigint not null);
