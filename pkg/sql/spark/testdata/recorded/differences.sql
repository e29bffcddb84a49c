-- One or more cases for each entry under "Known differences" in docs/spark-sql.md.
[ordered wrong: the order of collect_set is unspecified] SELECT collect_set(status) AS x, collect_set(id) AS y FROM orders
[ordered] SELECT status, count(*) AS n FROM orders GROUP BY status
SELECT sum(x) AS x FROM (SELECT 1e16 AS x UNION ALL SELECT 1D UNION ALL SELECT -1e16)
[wrong: the last digits of a statistic of doubles depend on the order of operations] SELECT string(var_samp(id / 7D)) AS a, string(stddev(id / 3D)) AS b, string(corr(id / 7D, cents)) AS c FROM orders
[wrong: any of the tied values may be picked] SELECT mode(id / 2D) AS a, max_by(id, 1) AS b, min_by(id, 1) AS c FROM orders
[wrong: the rows are numbered as on one partition] SELECT monotonically_increasing_id() AS x FROM range(0, 4, 1, 2)
[wrong: DuckDB skips a failing expression that no row of the result needs] SELECT id FROM orders WHERE cents / qty > 0 AND qty <> 0
[wrong: DuckDB skips a failing expression that no row of the result needs] SELECT id FROM orders WHERE qty <> 0 AND id > 100 AND cents > CAST('x' AS INT)
SELECT CASE WHEN id > 100 THEN 1 / 0 END AS x FROM orders WHERE id < 0
SELECT like('a', 'a', 1) AS x
[wrong: Spark's analyser rejects this query, whose meaning is clear] SELECT upper(status) AS u, grouping(upper(status)) AS g FROM orders GROUP BY ROLLUP (u)
[wrong: a subquery with no outer reference is computed once] SELECT count(DISTINCT r) AS n FROM (SELECT (SELECT rand()) AS r FROM orders)
[legacy refused: the sum needs more than 38 digits] SELECT sum(wide) AS x FROM edges WHERE wide > 0
[refused: a string cannot hold bytes that are not UTF-8] SELECT length(CAST(X'FF61' AS STRING)) AS x
[refused: Spark clamps the time to the range of a timestamp] SELECT CAST(CAST(9223372036854775807 AS TIMESTAMP) AS BIGINT) AS x
[tz=America/Vancouver] SELECT unix_timestamp(TIMESTAMP '2030-01-15 12:00:00') AS x
[tz=Africa/Casablanca] SELECT unix_timestamp(TIMESTAMP '2030-07-15 12:00:00') AS x
[tz=Europe/Amsterdam] SELECT unix_timestamp(TIMESTAMP '1930-01-15 12:00:00') AS x
[wrong: Spark's optimiser rewrites the expression to one with another value] SELECT lower(u) AS x FROM (SELECT upper(concat('ß', status)) AS u FROM orders WHERE id = 1)
[wrong: Spark's optimiser rewrites the expression to one with another value] SELECT id, from_json(payload, 'amount INT, _corrupt_record STRING')._corrupt_record AS x FROM events
[wrong: Spark's optimiser rewrites the expression to one with another value] SELECT id, named_struct('a', from_json(left(payload, 0), 'a INT, b INT').a, 'b', from_json(left(payload, 0), 'a INT, b INT').b) AS x FROM events WHERE id = 1
[tz=Europe/Berlin wrong: Spark's optimiser rewrites the expression to one with another value] SELECT id, CAST(timestamp_seconds(1729992600 + id) AS TIMESTAMP_NTZ) = TIMESTAMP_NTZ '2024-10-27 02:30:01' AS x FROM orders WHERE id = 1
[wrong: Java 17 prints another last digit for the same float] SELECT string(CAST(pow(2, 83) AS FLOAT)) AS x
[wrong: the last bit of pow and ln differs between C and Java] SELECT id, string(pow(id / 7D, 1.1)) AS a, string(ln(id / 7D)) AS b FROM range(1, 41)
[wrong: the last bit of pow and ln differs between C and Java] SELECT string(pow(10, -5)) AS a, string(ln(3)) AS b, string(exp(1)) AS c
SELECT id FROM orders o WHERE EXISTS (SELECT 1 FROM employees e WHERE e.id = o.id UNION SELECT 1 FROM fx WHERE rate > o.qty LIMIT 1 OFFSET 1)
SELECT (SELECT max(x) FROM (SELECT rank() OVER (ORDER BY e.id + o.id) AS x FROM employees e)) AS x FROM orders o
[refused: a seeded random value cannot stand in nvl2] SELECT id, concat(status, rand(5)) AS a, nvl2(qty, rand(5), 0) AS b FROM orders
SELECT id, pow(qty, rand(5)) AS x FROM orders
