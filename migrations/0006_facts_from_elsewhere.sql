-- Format 6. Facts about a file that lie elsewhere than beside it: in another part of an export, in a list of many
-- files, or in the database of a Photos library. All of it is derived.

alter table directories add column family blob; -- directories with the same one share their sources of facts
alter table directories add column facts_due integer not null default 0; -- 1: to be linked; 2: to be tried again
alter table directories add column facts_problems text; -- as JSON, by path: what is wrong with a source
create index directories_by_family on directories (family) where family is not null;
create index directories_with_facts_due on directories (facts_due) where facts_due;
create index directories_with_facts_problems on directories (id) where facts_problems is not null;

alter table files add column stated text; -- what a list or a database says of it, in the form of `sidecar_metadata`

-- Every directory is compared again, which finds its family and renews the stems of its files.
update directories set signature = null;
