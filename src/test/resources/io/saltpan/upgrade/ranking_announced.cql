CREATE TABLE saltpan_released.ranking_announced (
    category text,
    bucket int,
    id int,
    name text,
    sales int,
    PRIMARY KEY ((category, bucket), id)
) WITH ID = 4c45bfe0-fda7-11ef-9094-9d1fb39d93df
    AND CLUSTERING ORDER BY (id ASC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'BLOCKING';

INSERT INTO saltpan_released.saltpan_layouts (table_name, adopted, bucketing, fence, first_bucket, format, from_period, lease_ms, next_bucket, phase, revision, rules, skew_ms, table_id, target) VALUES ('ranking_announced', false, {'bucket-column':'bucket','salt':'murmur3','spread-by':'"id"'}, 1741608048490000, 3, 1, -9223372036854775808, 500, 8, 'announced', 028d566d-a8b8-4fac-9183-60ace03e3b62, [(null, -9223372036854775808, 0, 3, -9223372036854775808)], 50, 4c45bfe0-fda7-11ef-9094-9d1fb39d93df, [(null, -9223372036854775808, 3, 5, 1741608048490000)]) USING TIMESTAMP 1741608047460000;
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608045427294 SET notes = notes + {'max-ahead:600000':[]} WHERE table_name = 'ranking_announced';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608045434293 SET notes = notes + {'retention:0':[]} WHERE table_name = 'ranking_announced';

INSERT INTO saltpan_released.ranking_announced (category, bucket, id, name, sales) VALUES ('tools', 1, 3, 'product 3', 1045) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced (category, bucket, id, sales) VALUES ('tools', 1, 5, 1042) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced (category, bucket, id, name, sales) VALUES ('tools', 1, 8, 'product 8', 2000) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced (category, bucket, id, name, sales) VALUES ('tools', 2, 7, 'product 7', 500) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced (category, bucket, id, name, sales) VALUES ('tools', 2, 9, 'product 9', 0) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced (category, bucket, id, name, sales) VALUES ('tools', 0, 1, 'product 1', 1043) USING TIMESTAMP 1741608047475224;
INSERT INTO saltpan_released.ranking_announced (category, bucket, id, name, sales) VALUES ('tools', 0, 2, 'product 2', 1041) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced (category, bucket, id, name, sales) VALUES ('tools', 0, 4, 'product 4', 7) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced (category, bucket, id, name, sales) VALUES ('tools', 0, 6, 'product 6', 500) USING TIMESTAMP 1741608047342516 AND TTL 2592000;
INSERT INTO saltpan_released.ranking_announced (category, bucket, id, name, sales) VALUES ('tools', 0, 10, 'product 10', -5) USING TIMESTAMP 1741608047324792;

CREATE TABLE saltpan_released.ranking_announced_ranking (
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
) WITH ID = 71ced7b9-46eb-385d-ae91-3538f03e0f95
    AND CLUSTERING ORDER BY (saltpan_indexed ASC, sales_ceiling DESC, saltpan_loose ASC, id ASC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'NONE';

UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608045592749 SET notes = notes + {'complete':[]} WHERE table_name = 'ranking_announced_ranking';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608045606147 SET notes = notes + {'table':[0x34633435626665302d666461372d313165662d393039342d396431666233396439336466]} WHERE table_name = 'ranking_announced_ranking';

INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 3, 44, 20, 1045) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 1, false, 0, false, 5, true) USING TIMESTAMP 1741608047324791 AND TTL 864001;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 5, 0, 0, 1042) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 8, 0, 0, 2000) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 1, false, 0, false, 11, true) USING TIMESTAMP 1741608047361113 AND TTL 864001;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 2000, false, 8, 0) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 1048, true, 3, 44) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 1042, false, 5, 0) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 2, false, 0, false, 7, 0, 0, 500) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 2, false, 0, false, 9, 0, 0, 0) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 2, true, 500, false, 7, 0) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 2, true, 0, false, 9, 0) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 1, 44, 20, 1043) USING TIMESTAMP 1741608047475224;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 2, 44, 20, 1041) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 4, 0, 0, 7) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 0, false, 0, false, 6, true) USING TIMESTAMP 1741608047342515 AND TTL 3456001;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 6, 0, 0, 500) USING TIMESTAMP 1741608047342516 AND TTL 2592000;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 10, 0, 0, -5) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 1044, true, 1, 44) USING TIMESTAMP 1741608047475224;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 1044, true, 2, 44) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 500, false, 6, 0) USING TIMESTAMP 1741608047342516 AND TTL 2592000;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 7, false, 4, 0) USING TIMESTAMP 1741608047324792;
INSERT INTO saltpan_released.ranking_announced_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, -5, false, 10, 0) USING TIMESTAMP 1741608047324792;

