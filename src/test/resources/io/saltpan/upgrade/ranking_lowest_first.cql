CREATE TABLE saltpan_released.ranking_lowest_first (
    category text,
    bucket int,
    id int,
    name text,
    sales int,
    PRIMARY KEY ((category, bucket), id)
) WITH ID = 49101050-fda7-11ef-9094-9d1fb39d93df
    AND CLUSTERING ORDER BY (id ASC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'BLOCKING';

INSERT INTO saltpan_released.saltpan_layouts (table_name, adopted, bucketing, format, lease_ms, next_bucket, revision, rules, skew_ms, table_id) VALUES ('ranking_lowest_first', false, {'bucket-column':'bucket','salt':'murmur3','spread-by':'"id"'}, 1, 500, 3, cc26415a-fda4-4d7e-9140-6375b6ccd204, [(null, -9223372036854775808, 0, 3, -9223372036854775808)], 50, 49101050-fda7-11ef-9094-9d1fb39d93df) USING TIMESTAMP 1741608040111000;
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608040136627 SET notes = notes + {'max-ahead:600000':[]} WHERE table_name = 'ranking_lowest_first';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608040139551 SET notes = notes + {'retention:0':[]} WHERE table_name = 'ranking_lowest_first';

INSERT INTO saltpan_released.ranking_lowest_first (category, bucket, id, name, sales) VALUES ('tools', 1, 3, 'product 3', 1045) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first (category, bucket, id, sales) VALUES ('tools', 1, 5, 1042) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first (category, bucket, id, name, sales) VALUES ('tools', 1, 8, 'product 8', 2000) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first (category, bucket, id, name, sales) VALUES ('tools', 2, 7, 'product 7', 500) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first (category, bucket, id, name, sales) VALUES ('tools', 2, 9, 'product 9', 0) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first (category, bucket, id, name, sales) VALUES ('tools', 0, 1, 'product 1', 1043) USING TIMESTAMP 1741608042780250;
INSERT INTO saltpan_released.ranking_lowest_first (category, bucket, id, name, sales) VALUES ('tools', 0, 2, 'product 2', 1041) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first (category, bucket, id, name, sales) VALUES ('tools', 0, 4, 'product 4', 7) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first (category, bucket, id, name, sales) VALUES ('tools', 0, 6, 'product 6', 500) USING TIMESTAMP 1741608042722771 AND TTL 2592000;
INSERT INTO saltpan_released.ranking_lowest_first (category, bucket, id, name, sales) VALUES ('tools', 0, 10, 'product 10', -5) USING TIMESTAMP 1741608042685911;

CREATE TABLE saltpan_released.ranking_lowest_first_ranking (
    category text,
    bucket int,
    saltpan_indexed boolean,
    sales_ceiling int,
    saltpan_loose boolean,
    id int,
    saltpan_deleted boolean,
    saltpan_level tinyint,
    saltpan_moves smallint,
    saltpan_score int,
    PRIMARY KEY ((category, bucket), saltpan_indexed, sales_ceiling, saltpan_loose, id)
) WITH ID = 3374cb36-d24a-395a-b6ca-40bf2ecd45bd
    AND CLUSTERING ORDER BY (saltpan_indexed ASC, sales_ceiling ASC, saltpan_loose ASC, id ASC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'NONE';

UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608040303379 SET notes = notes + {'complete':[]} WHERE table_name = 'ranking_lowest_first_ranking';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608040312682 SET notes = notes + {'table':[0x34393130313035302d666461372d313165662d393039342d396431666233396439336466]} WHERE table_name = 'ranking_lowest_first_ranking';

INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 3, 44, 20, 1045) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 1, false, 0, false, 5, true) USING TIMESTAMP 1741608042685910 AND TTL 864001;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 5, 0, 0, 1042) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 8, 0, 0, 2000) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 1, false, 0, false, 11, true) USING TIMESTAMP 1741608042759716 AND TTL 864001;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 1042, false, 5, 0) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 1044, true, 3, 44) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 2000, false, 8, 0) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 2, false, 0, false, 7, 0, 0, 500) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 2, false, 0, false, 9, 0, 0, 0) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 2, true, 0, false, 9, 0) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 2, true, 500, false, 7, 0) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 1, 44, 20, 1043) USING TIMESTAMP 1741608042780250;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 2, 44, 20, 1041) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 4, 0, 0, 7) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 0, false, 0, false, 6, true) USING TIMESTAMP 1741608042722770 AND TTL 3456001;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 6, 0, 0, 500) USING TIMESTAMP 1741608042722771 AND TTL 2592000;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 10, 0, 0, -5) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, -5, false, 10, 0) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 7, false, 4, 0) USING TIMESTAMP 1741608042685911;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 500, false, 6, 0) USING TIMESTAMP 1741608042722771 AND TTL 2592000;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 1040, true, 1, 44) USING TIMESTAMP 1741608042780250;
INSERT INTO saltpan_released.ranking_lowest_first_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 1040, true, 2, 44) USING TIMESTAMP 1741608042685911;

