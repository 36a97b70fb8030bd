-- Format 4. Faces, and what the user says of people.
-- A box is x, y, w, h: its left, top, width and height, as shares of the upright picture.

-- The user's own data. `people` now also has rows whose name is '', for groups that were hidden without a name.

create table user_people (
    photo_id integer not null references photos,
    person_id integer not null references people on delete cascade,
    present integer not null,
    is_checked integer not null, -- said of this very photo; else it follows from a word on a group or another face
    x real, y real, w real, h real, -- of the face, if that is known
    at real, -- of a video: the time of the frame with that face
    said_at integer not null,
    primary key (photo_id, person_id)
) without rowid;
create index user_people_by_person on user_people (person_id, present);

-- Whom a name in a file stands for, after a rename or a merge.
create table person_aliases (
    folded text primary key,
    person_id integer not null references people on delete cascade,
    said_at integer not null
) without rowid;
create index person_aliases_by_person on person_aliases (person_id);

create table hidden_people (person_id integer primary key references people on delete cascade, said_at integer not null);

-- Derived data.

-- The face's region as the file gives it, which is usually before the picture is turned upright.
alter table file_people add column x real;
alter table file_people add column y real;
alter table file_people add column w real;
alter table file_people add column h real;
update stage_runs set version = 0 where stage = 'metadata' and photo_id in (select photo_id from file_people);
alter table photos add column orientation integer; -- as in EXIF; known once the photo was searched for faces

create table faces (
    id integer primary key autoincrement,
    photo_id integer not null references photos on delete cascade,
    version integer not null, -- of the stage that found it; vectors of different versions cannot be compared
    cluster integer, -- null: not grouped yet; 0: alone
    group_id integer not null default 0, -- its cluster, or the one that it is near. Groups and people share their ids.
    person_id integer references people on delete set null,
    x real not null, y real not null, w real not null, h real not null,
    at real,
    vector blob not null
);
create index faces_by_photo on faces (photo_id);
create index faces_by_person on faces (person_id, group_id, photo_id);
create index faces_ungrouped on faces (version) where cluster is null;

create table face_pictures (face_id integer primary key references faces on delete cascade, image blob not null);

-- The face that each row of `user_people` and `file_people` is about. `records.Claim` has the kinds.
create table face_claims (
    face_id integer not null references faces on delete cascade,
    person_id integer not null references people on delete cascade,
    kind integer not null,
    primary key (face_id, person_id)
) without rowid;
create index face_claims_by_person on face_claims (person_id, kind);

-- The photos whose claims must be worked out again.
create table unclaimed (photo_id integer not null references photos on delete cascade);
create index unclaimed_by_photo on unclaimed (photo_id);
create trigger user_people_inserted after insert on user_people
begin insert into unclaimed select photo_id from faces where photo_id = new.photo_id limit 1; end;
create trigger user_people_updated after update on user_people
begin insert into unclaimed select photo_id from faces where photo_id = new.photo_id limit 1; end;
create trigger user_people_deleted after delete on user_people
begin insert into unclaimed select photo_id from faces where photo_id = old.photo_id limit 1; end;
create trigger file_people_inserted after insert on file_people
begin insert into unclaimed select photo_id from faces where photo_id = new.photo_id limit 1; end;
create trigger file_people_updated after update on file_people
begin insert into unclaimed select photo_id from faces where photo_id = new.photo_id limit 1; end;
create trigger file_people_deleted after delete on file_people
begin insert into unclaimed select photo_id from faces where photo_id = old.photo_id limit 1; end;

-- The people in photos: the user's word, else the file's, else the face's.
create view photo_people as
select photo_id, person_id, 'user' as source from user_people where present
union all
select photo_id, person_id, 'file' from file_people f
where not exists (select 1 from user_people u where u.photo_id = f.photo_id and u.person_id = f.person_id)
union all
select photo_id, person_id, 'auto' from faces a where person_id is not null
and not exists (select 1 from user_people u where u.photo_id = a.photo_id and u.person_id = a.person_id
    and (present or is_checked))
and not exists (select 1 from file_people f where f.photo_id = a.photo_id and f.person_id = a.person_id);
