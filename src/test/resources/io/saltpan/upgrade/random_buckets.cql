CREATE TABLE saltpan_released.random_buckets (
    severity text,
    bucket int,
    at timestamp,
    id int,
    message text,
    PRIMARY KEY ((severity, bucket), at, id)
) WITH ID = 3d9ba130-fda7-11ef-9094-9d1fb39d93df
    AND CLUSTERING ORDER BY (at DESC, id DESC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'BLOCKING';

INSERT INTO saltpan_released.saltpan_layouts (table_name, adopted, bucketing, format, lease_ms, next_bucket, revision, rules, skew_ms, table_id) VALUES ('random_buckets', false, {'bucket-column':'bucket','salt':'random, 0 to 3','spread-by':''}, 1, 500, 4, dea1ca70-e15d-4cf8-b0af-1cef80005816, [(null, -9223372036854775808, 0, 4, -9223372036854775808)], 50, 3d9ba130-fda7-11ef-9094-9d1fb39d93df) USING TIMESTAMP 1741608020867000;
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608020894941 SET notes = notes + {'max-ahead:600000':[]} WHERE table_name = 'random_buckets';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608020899285 SET notes = notes + {'retention:0':[]} WHERE table_name = 'random_buckets';

INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('INFO', 1, '2025-03-10T12:00:00.000Z', 0, 'line 0') USING TIMESTAMP 1741608020947860;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('INFO', 2, '2025-03-10T00:00:00.000Z', 3, 'line 3') USING TIMESTAMP 1741608020947860;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('INFO', 2, '2025-03-09T12:00:00.000Z', 6, 'line 6') USING TIMESTAMP 1741608020947860;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('INFO', 2, '2025-03-09T00:00:00.000Z', 9, 'line 9') USING TIMESTAMP 1741608020947860;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('INFO', 2, '2025-03-08T00:00:00.000Z', 15, 'line 15') USING TIMESTAMP 1741608020947860;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 2, '2025-03-08T08:00:00.000Z', 13, 'line 13') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 2, '2025-03-07T20:00:00.000Z', 16, 'line 16') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 3, '2025-03-10T12:00:00.000Z', 0, 'line 0') USING TIMESTAMP 1741608020976030;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 3, '2025-03-10T08:00:00.000Z', 1, 'line 1') USING TIMESTAMP 1741608020985409;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 3, '2025-03-10T00:00:00.000Z', 3, 'line 3') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 3, '2025-03-09T00:00:00.000Z', 9, 'line 9') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 3, '2025-03-08T12:00:00.000Z', 12, 'line 12') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 3, '2025-03-08T04:00:00.000Z', 14, 'line 14') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 0, '2025-03-09T20:00:00.000Z', 4, 'line 4') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 0, '2025-03-08T20:00:00.000Z', 10, 'line 10') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 0, '2025-03-08T16:00:00.000Z', 11, 'line 11') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 1, '2025-03-10T04:00:00.000Z', 2, 'line 2') USING TIMESTAMP 1741608020989264;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 1, '2025-03-09T16:00:00.000Z', 5, 'line 5') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 1, '2025-03-09T12:00:00.000Z', 6, 'line 6') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 1, '2025-03-09T08:00:00.000Z', 7, 'line 7') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 1, '2025-03-09T04:00:00.000Z', 8, 'line 8') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 1, '2025-03-08T00:00:00.000Z', 15, 'line 15') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('ERROR', 1, '2025-03-07T16:00:00.000Z', 17, 'line 17') USING TIMESTAMP 1741608020920143;
INSERT INTO saltpan_released.random_buckets (severity, bucket, at, id, message) VALUES ('INFO', 0, '2025-03-08T12:00:00.000Z', 12, 'line 12') USING TIMESTAMP 1741608020947860;

