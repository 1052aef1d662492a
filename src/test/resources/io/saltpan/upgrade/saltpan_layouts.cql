CREATE TABLE saltpan_released.saltpan_layouts (
    table_name text PRIMARY KEY,
    adopted boolean,
    bucketing frozen<map<text, text>>,
    fence bigint,
    first_bucket int,
    format int,
    from_period bigint,
    lease_ms bigint,
    next_bucket bigint,
    phase text,
    revision uuid,
    rules frozen<list<frozen<tuple<frozen<list<blob>>, bigint, int, int, bigint>>>>,
    skew_ms bigint,
    table_id uuid,
    target frozen<list<frozen<tuple<frozen<list<blob>>, bigint, int, int, bigint>>>>,
    notes map<text, frozen<list<blob>>>
) WITH ID = f58f565d-cc3d-3f4a-8cea-eb183d79bc85
    AND gc_grace_seconds = 864000
    AND read_repair = 'BLOCKING';

