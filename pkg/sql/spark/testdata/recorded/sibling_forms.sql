FROM orders |> SELECT id |> EXTEND CAST(id AS STRING)
FROM events |> SELECT device |> SELECT device.os
SELECT parse_json('[1]'):[0]
SELECT INTERVAL -'-1-2' YEAR TO MONTH, INTERVAL -'1 02' DAY TO HOUR
[other-error: Spark passes on Java's exception] SELECT decode(unbase64('YQ= ='), 'utf-8'), decode(unbase64('Y Q==\n'), 'utf-8')
SELECT o.id FROM orders o LEFT JOIN orders p ON o.id = p.id AND 3 NOT IN (SELECT NULL UNION SELECT 1) WHERE p.id IS NULL
SELECT id % 3 AS id, count(*) FROM orders GROUP BY id % 3 HAVING id > 0 ORDER BY id
SELECT -id AS id FROM orders ORDER BY id + 1 LIMIT 3
SELECT placed - TIMESTAMP'2024-01-01 00:00:00' AS age FROM orders
SELECT named_struct('a', INTERVAL 1 YEAR, 'b', array(INTERVAL 90 MINUTES)), map('k', parse_json('[1]'))
SELECT IDENTIFIER('ab' || 's')(-1), IDENTIFIER('o.id') FROM IDENTIFIER('orders') o
SELECT mask('AbC1-', lowerChar => 'q', digitChar => 'd')
SELECT from_utc_timestamp(TIMESTAMP'2024-07-01 00:00:00', 'IST'), from_utc_timestamp(TIMESTAMP'2024-07-01 00:00:00', 'BST')
SELECT from_utc_timestamp(TIMESTAMP'2024-07-01 00:00:00', 'JST'), to_utc_timestamp(TIMESTAMP'2024-07-01 00:00:00', 'CST')
SELECT to_timestamp('2024-01-01 10:00 PST', 'yyyy-MM-dd HH:mm z'), to_timestamp('2024-01-01 10:00 CET', 'yyyy-MM-dd HH:mm z')
SELECT CAST('2024-01-01 10:00:00 EST' AS TIMESTAMP), CAST('2024-01-01 10:00:00 IST' AS TIMESTAMP)
SELECT filter(array(1, 2), true), exists(array(1), false), aggregate(array(1, 2), 0, 5), array_sort(array(2, 1), 0)
[refused: shuffle and uuid take no seed] SELECT shuffle(array(1, 2, 3, 4), 7)
[refused: shuffle and uuid take no seed] SELECT uuid(7)
[refused: a variant holds only the types of JSON] SELECT CAST(DATE'2024-01-02' AS VARIANT), CAST(TIMESTAMP'2024-01-02 03:04:05' AS VARIANT)
SELECT schema_of_csv('1,abc,1.5')
[refused: a struct needs a field] SELECT struct()
[refused: the function is not supported] SELECT typeof(version())
[refused: a variant holds only the types of JSON] SELECT CAST(1.5D AS VARIANT), CAST(X'01' AS VARIANT)
SELECT lower('Ab' COLLATE UTF8_LCASE), 'a' COLLATE UNICODE_CI = 'A', 'a ' COLLATE UTF8_BINARY_RTRIM = 'a'
SELECT id, date_format(placed, concat('yy', 'yy')) FROM orders
SELECT (SELECT max(id) FROM orders) AS m, m + 1 AS n, (SELECT n + 1)
SELECT * FROM orders o, LATERAL (SELECT o.id + 1 AS n UNION ALL SELECT o.id + 2) WHERE id < 3
SELECT id, (SELECT p.id FROM orders p WHERE p.id > o.id ORDER BY p.id LIMIT 1) FROM orders o
SELECT id FROM orders o WHERE EXISTS (SELECT 1 FROM orders p WHERE p.id = o.id GROUP BY p.id HAVING count(*) > 0)
SELECT regr_r2(id, price), regr_sxx(id, price), regr_count(id, price) FROM orders
SELECT listagg(DISTINCT CAST(id % 3 AS STRING), ',') WITHIN GROUP (ORDER BY CAST(id % 3 AS STRING)) FROM orders
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY placed - TIMESTAMP'2024-01-01 00:00:00') FROM orders
SELECT * FROM variant_explode(parse_json('{"a":1,"b":[2]}'))
SELECT * FROM inline(array(struct(1, 'a'))), stack(2, 1, 2)
SELECT timestampdiff(MONTH, DATE'2020-01-31', DATE'2020-03-30'), timestampadd(QUARTER, 1, DATE'2020-01-31')
SELECT width_bucket(INTERVAL 1 YEAR, INTERVAL 0 YEAR, INTERVAL 10 YEAR, 10)
SELECT aes_decrypt(aes_encrypt('a', '1234567890123456'), '1234567890123456')
[refused: a string cannot hold bytes that are not UTF-8] SELECT is_valid_utf8(X'80'), make_valid_utf8(CAST(X'80' AS STRING))
[refused: the function is not supported] SELECT reflect('java.lang.Math', 'abs', -1)
