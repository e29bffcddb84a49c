-- Names.
SELECT try_cast(id AS STRING), CAST(st.x AS STRING), CAST(CAST(id AS STRING) AS INT), int(id), string(id + 1), e.st.x + 1, ID, ID + 1, st.X, CAST(m.a AS STRING), (id), int(st.x), CAST(e.id AS STRING), st.y || 'a' FROM edges e
SELECT 1 a, a + 1, a + 1 b, b * 2, b, CAST(a AS STRING)
SELECT n + 1 AS n, n + 1 AS x FROM edges
SELECT 1 a, 2 a, a + 1
SELECT a + 1, 1 a
SELECT named_struct('p', n) AS r, r.p + 1 AS x FROM edges
SELECT id FROM (SELECT id, id FROM edges)
SELECT a FROM (SELECT id a, id a FROM edges)
SELECT edges.id FROM edges e
SELECT st.x FROM edges st
SELECT st.*, id FROM (SELECT id, st FROM edges) st
SELECT e.st.* FROM edges e
SELECT struct(*), concat(*), count(*) OVER () FROM (SELECT k, n FROM edges)
SELECT count(DISTINCT *) FROM (SELECT k, bo FROM edges)
[other-error: Spark has only a numbered placeholder for a class] SELECT count(e.*) FROM edges e
SELECT struct(st.x, k AS z, ai[0], m.a, CAST(n AS STRING)) AS r FROM edges WHERE id = 1
SELECT * EXCEPT (e.k, N) FROM (SELECT id, k, n FROM edges) e
SELECT * EXCEPT (z) FROM fx
SELECT * EXCEPT (st.x) FROM (SELECT id, st FROM edges)
[refused: a result needs a column] SELECT *
[refused: variables are not supported] SELECT '${x}'
SELECT '$' '{x}'
SELECT * FROM fx AS t(a, b)
SELECT t.c FROM fx AS t(a, b, c)
SELECT current_date = current_date() AS x, current_timestamp > TIMESTAMP '2020-01-01' AS y
SELECT current_date FROM (SELECT 1 AS current_date)
SELECT `a.b`, `c1`, `"x"` FROM (SELECT 1 AS `a.b`, 2 AS c1, 3 AS `"x"`)
SELECT transform(ai, id -> transform(ai, x -> x - id + e.id)) AS x, transform(array(st), s -> s.x) FROM edges e WHERE id < 4
SELECT transform(array(st), s -> struct(s.x, s)) AS x FROM edges

-- Order and limits.
[ordered]
SELECT id FROM edges ORDER BY d, id
SELECT id FROM edges ORDER BY f DESC, id
SELECT id FROM edges ORDER BY ai DESC, id
SELECT id FROM edges ORDER BY st, id
SELECT id FROM edges ORDER BY bin DESC NULLS FIRST
SELECT k, n FROM edges ORDER BY ALL DESC
SELECT k, n FROM edges ORDER BY 2 DESC LIMIT 3 OFFSET 2
SELECT id AS n FROM edges e ORDER BY e.n
SELECT id AS x FROM edges ORDER BY x % 3, n + x
SELECT DISTINCT e.k FROM edges e ORDER BY e.k DESC
SELECT DISTINCT k + 1 AS x FROM edges ORDER BY -x
SELECT DISTINCT k + 1 AS x FROM edges ORDER BY k + 1
SELECT DISTINCT k AS x FROM edges ORDER BY k
SELECT DISTINCT k FROM edges ORDER BY n
SELECT DISTINCT k, count(*) FROM edges GROUP BY k ORDER BY count(*), k
SELECT id + 1 FROM (SELECT * FROM edges ORDER BY n DESC) WHERE id > 2
SELECT id FROM (SELECT * FROM edges ORDER BY n DESC) LIMIT 3
WITH t AS (SELECT id FROM edges ORDER BY n DESC LIMIT 5) SELECT * FROM t
SELECT id FROM edges ORDER BY 'a', NULL, 1.5, id OFFSET 10
SELECT id FROM edges ORDER BY id LIMIT 1 + 1
SELECT id FROM edges ORDER BY (SELECT max(n) FROM edges) - id
SELECT a.id FROM edges a JOIN edges b ON a.id = b.n ORDER BY id
SELECT a.id, b.id FROM edges a JOIN edges b ON a.id = b.n ORDER BY id
SELECT id, explode(ai) AS v FROM edges ORDER BY v, id
SELECT k FROM edges UNION SELECT n FROM edges ORDER BY k * -1
(SELECT id FROM edges ORDER BY n LIMIT 5) ORDER BY id DESC
(SELECT id FROM edges) ORDER BY n

SELECT id FROM edges ORDER BY m
SELECT id FROM edges ORDER BY 3
SELECT id FROM edges ORDER BY count(*)
SELECT id FROM edges LIMIT -1
SELECT id FROM edges LIMIT 1L
[other-error: Spark resolves the name in another order, and meets another fault first] SELECT id FROM edges LIMIT n
SELECT id FROM edges LIMIT 0

-- Set operations and inline tables.
[both]
SELECT ti, f, dt, NULL FROM edges UNION ALL SELECT de, n, ts, s FROM edges UNION ALL SELECT wide, bi, NULL, NULL FROM edges
SELECT k FROM edges UNION SELECT '07'
SELECT bo FROM edges UNION SELECT n FROM edges
SELECT st FROM edges UNION ALL SELECT named_struct('a', 1, 'b', 'z')
SELECT ai FROM edges EXCEPT SELECT array(5L)
SELECT * FROM VALUES (1, 'a'), (2.5, NULL), (NULL, 'c')
SELECT * FROM VALUES (1), ('a')

SELECT k FROM edges EXCEPT ALL SELECT n FROM edges
SELECT k, bo FROM edges INTERSECT SELECT n, bo FROM edges
SELECT k FROM edges UNION ALL SELECT n FROM edges EXCEPT SELECT 1 UNION ALL SELECT 2
SELECT k FROM edges UNION ALL (SELECT n FROM edges UNION SELECT 1) UNION ALL (SELECT id FROM edges ORDER BY id LIMIT 2)
SELECT id, id FROM edges UNION SELECT k, n FROM edges
SELECT m FROM edges UNION ALL SELECT m FROM edges
SELECT m FROM edges UNION SELECT m FROM edges
SELECT * FROM (SELECT 1 a UNION ALL SELECT 2) t(b) UNION ALL SELECT 3
VALUES (1, array(1), named_struct('a', DATE '2024-01-01'), CAST('1' AS INT)), (1 + 1, array(), NULL, 2)
SELECT * FROM VALUES (1, 2), (3)
SELECT * FROM VALUES (1 AS a, 2 AS b), (3, 4)
SELECT * FROM VALUES 1, 2 AS t(a)
SELECT * FROM range(3), range(10, 0, -4) t(x)
SELECT * FROM range(0, 3, 0)

-- Common table expressions.
WITH a AS (SELECT k, count(*) c FROM edges GROUP BY k) SELECT x.k, y.c FROM a x JOIN a y ON x.k = y.c
WITH a AS (SELECT 1 x), b AS (WITH a AS (SELECT x + 1 x FROM a) SELECT * FROM a) SELECT * FROM a, b
WITH a AS (SELECT id, CAST(s AS INT) bad FROM edges) SELECT id FROM a UNION ALL SELECT id FROM a
WITH a AS (SELECT id, 10 / n AS q, n FROM edges) SELECT q FROM a WHERE n > 0 UNION ALL SELECT q FROM a WHERE n < 0
WITH a AS (SELECT nothing FROM edges) SELECT 1
WITH a AS (SELECT id, rand() r FROM edges) SELECT count(*) FROM a x JOIN a y ON x.r = y.r
SELECT id, (WITH t AS (SELECT max(n) v FROM edges) SELECT v FROM t) FROM edges
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 100) SELECT count(*), sum(n) FROM t
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 101) SELECT count(*) FROM t
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n FROM t) SELECT count(*) FROM t
WITH RECURSIVE t(n) AS (SELECT 1 UNION SELECT n + 1 FROM t WHERE n < 3) SELECT * FROM t
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1L FROM t WHERE n < 3) SELECT * FROM t
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT max(n) + 1 FROM t HAVING max(n) < 3) SELECT * FROM t
WITH RECURSIVE b AS (SELECT 1 x UNION ALL SELECT 2), t AS (SELECT id, name AS path, array(id) AS seen FROM employees WHERE manager_id IS NULL UNION ALL SELECT e.id, concat(path, '/', e.name), array_append(seen, e.id) FROM t JOIN employees e ON e.manager_id = t.id) SELECT * FROM t, b

-- Generators, PIVOT and UNPIVOT.
SELECT k, explode(sort_array(collect_list(id))) AS v FROM edges GROUP BY k
SELECT explode(ai) + 1 FROM edges
SELECT explode(ai) AS v, v + 1 FROM edges
SELECT explode(m) AS v FROM edges
SELECT explode(ai) AS (a, b) FROM edges
[other-error: Spark fails with an internal error] SELECT array(id, n) AS a, explode(a) FROM edges
SELECT id, v FROM edges LEFT JOIN LATERAL explode(ai) t(v) ON v > 1
SELECT id, v FROM edges JOIN LATERAL explode(ai) t(v) ON v > 1
SELECT id, t.* FROM edges LATERAL VIEW OUTER explode(m) t
SELECT * FROM (SELECT k, bo, n, s FROM edges) PIVOT (count(n), max(s) FOR k IN (1, 2 AS two, NULL, 9))
SELECT * FROM (SELECT k, bo, n FROM edges) PIVOT (sum(n) + 1 AS a, count(*) FOR k IN ('1', 2, NULL))
SELECT * FROM (SELECT k, bo, n FROM edges) PIVOT (sum(n) FOR (k, bo) IN ((1, true), (2, false)))
SELECT * FROM (SELECT dt, s, bo FROM edges) PIVOT (first(s) FOR dt IN ('2024-01-31', DATE '2024-02-29'))
SELECT * FROM (SELECT k, n FROM edges WHERE false) PIVOT (count(n) FOR k IN (1))
SELECT * FROM (SELECT k, id, bo FROM edges) PIVOT (collect_list(id) FOR k IN (3))
SELECT e.bo, `1` FROM (SELECT k, bo, n FROM edges) e PIVOT (avg(n) FOR k IN (1))
[other-error: Spark has only a numbered placeholder for a class] SELECT * FROM (SELECT k, n FROM edges) PIVOT (n FOR k IN (1))
SELECT * FROM (SELECT id, ti, si, k, n FROM edges) UNPIVOT ((a, b) FOR which IN ((ti, si), (k, n) AS kn)) u
SELECT * FROM (SELECT id, n, s FROM edges) UNPIVOT (v FOR c IN (n, s))
SELECT * FROM (SELECT id, n, k FROM edges) UNPIVOT (v FOR c IN (N, k AS kay))

-- Pipes.
FROM edges |> WHERE id < 5 |> EXTEND n * 2 AS x |> SET n = x + 1 |> SELECT id, n, x |> DROP x |> AS t |> JOIN edges e ON t.n = e.id |> SELECT t.id, e.s
[ordered] FROM edges |> AGGREGATE sum(n) AS t GROUP BY k % 2 AS p |> ORDER BY t |> LIMIT 2
FROM edges |> SELECT sum(n)
FROM edges |> AGGREGATE count(*), max(n)
FROM edges SELECT id
TABLE fx
