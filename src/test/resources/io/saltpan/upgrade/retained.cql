CREATE TABLE saltpan_released.retained (
    severity text,
    day text,
    bucket int,
    at timestamp,
    id int,
    message text,
    PRIMARY KEY ((severity, day, bucket), at, id)
) WITH ID = 375ad480-fda7-11ef-9094-9d1fb39d93df
    AND CLUSTERING ORDER BY (at DESC, id DESC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'BLOCKING';

INSERT INTO saltpan_released.saltpan_layouts (table_name, adopted, bucketing, format, lease_ms, next_bucket, revision, rules, skew_ms, table_id) VALUES ('retained', false, {'bucket-column':'bucket','period':'PT24H','period-column':'day','period-origin':'1970-01-01T00:00:00Z','period-sample':'323033302d31312d3233','salt':'murmur3','spread-by':'"at", "id"','time-zone':'Z'}, 1, 500, 4, 72fae436-6c0b-4281-97d9-d647c9fe44cf, [(null, -9223372036854775808, 0, 4, -9223372036854775808)], 50, 375ad480-fda7-11ef-9094-9d1fb39d93df) USING TIMESTAMP 1741608010450000;
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608010504163 SET notes = notes + {'max-ahead:600000':[]} WHERE table_name = 'retained';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608010511241 SET notes = notes + {'retention:2592000000':[]} WHERE table_name = 'retained';

INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 3, '2025-03-08T16:00:00.000Z', 11, 'line 11') USING TIMESTAMP 1741608010543060 AND TTL 2433599;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 3, '2025-03-08T08:00:00.000Z', 13, 'line 13') USING TIMESTAMP 1741608010543060 AND TTL 2404799;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-07', 2, '2025-03-07T20:00:00.000Z', 16, 'line 16') USING TIMESTAMP 1741608010543060 AND TTL 2361599;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-07', 2, '2025-03-07T16:00:00.000Z', 17, 'line 17') USING TIMESTAMP 1741608010543060 AND TTL 2347199;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 0, '2025-03-09T04:00:00.000Z', 8, 'line 8') USING TIMESTAMP 1741608010543060 AND TTL 2476799;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 0, '2025-03-09T00:00:00.000Z', 9, 'line 9') USING TIMESTAMP 1741608010543060 AND TTL 2462399;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-10', 1, '2025-03-10T12:00:00.000Z', 0, 'line 0') USING TIMESTAMP 1741608010611689 AND TTL 2591999;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-10', 1, '2025-03-10T12:00:00.000Z', 0, 'line 0') USING TIMESTAMP 1741608010586946 AND TTL 2591999;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-09', 0, '2025-03-09T00:00:00.000Z', 9, 'line 9') USING TIMESTAMP 1741608010586946 AND TTL 2462399;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-08', 0, '2025-03-08T12:00:00.000Z', 12, 'line 12') USING TIMESTAMP 1741608010586946 AND TTL 2419199;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-09', 2, '2025-03-09T12:00:00.000Z', 6, 'line 6') USING TIMESTAMP 1741608010586946 AND TTL 2505599;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-08', 2, '2025-03-08T00:00:00.000Z', 15, 'line 15') USING TIMESTAMP 1741608010586946 AND TTL 2375999;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 0, '2025-03-08T12:00:00.000Z', 12, 'line 12') USING TIMESTAMP 1741608010543060 AND TTL 2419199;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 2, '2025-03-09T16:00:00.000Z', 5, 'line 5') USING TIMESTAMP 1741608010543060 AND TTL 2519999;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 2, '2025-03-09T12:00:00.000Z', 6, 'line 6') USING TIMESTAMP 1741608010543060 AND TTL 2505599;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-10', 0, '2025-03-10T00:00:00.000Z', 3, 'line 3') USING TIMESTAMP 1741608010586946 AND TTL 2548799;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 1, '2025-03-09T20:00:00.000Z', 4, 'line 4') USING TIMESTAMP 1741608010543060 AND TTL 2534399;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 1, '2025-03-09T08:00:00.000Z', 7, 'line 7') USING TIMESTAMP 1741608010543060 AND TTL 2491199;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 1, '2025-03-08T04:00:00.000Z', 14, 'line 14') USING TIMESTAMP 1741608010543060 AND TTL 2390399;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-10', 2, '2025-03-10T08:00:00.000Z', 1, 'line 1') USING TIMESTAMP 1741608010619281 AND TTL 2577599;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-10', 2, '2025-03-10T04:00:00.000Z', 2, 'line 2') USING TIMESTAMP 1741608010633056 AND TTL 2563199;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-10', 0, '2025-03-10T00:00:00.000Z', 3, 'line 3') USING TIMESTAMP 1741608010543060 AND TTL 2548799;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 2, '2025-03-08T20:00:00.000Z', 10, 'line 10') USING TIMESTAMP 1741608010543060 AND TTL 2447999;
INSERT INTO saltpan_released.retained (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 2, '2025-03-08T00:00:00.000Z', 15, 'line 15') USING TIMESTAMP 1741608010543060 AND TTL 2375999;

