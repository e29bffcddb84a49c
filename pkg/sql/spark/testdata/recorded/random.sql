SELECT rand(0), rand(1L), rand(NULL), random(7), randn(0), randn(-3L), rand(CAST(3 / 7 AS INT)), rand(1 + 1)
SELECT id, rand(42), randn(42), rand(42) + rand(43) FROM orders
SELECT id, rand(5) AS r FROM orders WHERE id > 6
SELECT id FROM orders WHERE rand(5) < 0.5
SELECT id FROM orders WHERE id > 4 AND rand(5) < 0.5
SELECT id, if(id > 6, rand(5), 0) AS r FROM orders
[ordered] SELECT id FROM orders ORDER BY rand(3)
SELECT count(*) AS n FROM (SELECT floor(rand(7) * 4) AS salt FROM orders) WHERE salt BETWEEN 0 AND 3
SELECT sum(n) FROM (SELECT count(*) AS n FROM orders GROUP BY floor(rand(7) * 4))
SELECT sum(r) FROM (SELECT rand(1) AS r FROM range(1000))
SELECT sum(rand(1)) FROM orders
SELECT rand(id) FROM orders
SELECT rand('1')
SELECT rand(1.5)
SELECT uniform(0, 10, 0), uniform(0L, 10L, 1), uniform(0, 10L, 2), uniform(0S, 10S, 3), uniform(-10, 0, 4), uniform(10, 0, 5), uniform(1Y, 9Y, 6), uniform(0, 10, NULL)
SELECT uniform(0D, 10D, 0), uniform(0, 10F, 1), uniform(1F, 2D, 1)
SELECT uniform(1.5, 10.5, 2), uniform(0, 10.25, 3), uniform(10.25, 20, 3), uniform(1.5, 20F, 3)
SELECT uniform(NULL, 1, 0), uniform(0, NULL, 0)
SELECT id, uniform(0, 100, 9) AS u, randstr(5, 9) AS s FROM orders
SELECT uniform(0, 10) BETWEEN 0 AND 10 AS a, length(randstr(7)) AS b, size(shuffle(array(1, 2))) AS c
SELECT uniform(id, 10, 0) FROM orders
SELECT randstr(1, 0), randstr(10S, 0), randstr(0, 1), randstr(10, NULL), randstr(20, 5L)
SELECT randstr(NULL, 0)
SELECT randstr(-1, 0)
SELECT randstr(id, 0) FROM orders
SELECT id FROM orders TABLESAMPLE (50 PERCENT) REPEATABLE (7)
SELECT id FROM orders TABLESAMPLE (10 PERCENT) REPEATABLE (3) o
SELECT id FROM orders TABLESAMPLE (BUCKET 1 OUT OF 3) REPEATABLE (7)
SELECT id FROM orders TABLESAMPLE (0 PERCENT)
SELECT count(*) <= 12 AS x FROM orders TABLESAMPLE (33.3 PERCENT)
SELECT count(*) FROM (SELECT * FROM orders) TABLESAMPLE (BUCKET 4 OUT OF 4) t
[refused: Spark has only a numbered placeholder for a class] SELECT id FROM orders TABLESAMPLE (101 PERCENT)
[other-error: Spark has only a numbered placeholder for a class] SELECT id FROM orders TABLESAMPLE (-1 PERCENT)
SELECT id FROM orders TABLESAMPLE (3 ROWS) REPEATABLE (1)
SELECT id FROM orders |> TABLESAMPLE (100 PERCENT) REPEATABLE (0) |> TABLESAMPLE (2 ROWS)
[refused: uuid takes no seed] SELECT length(uuid(1)) AS n
SELECT id, CASE WHEN id < 3 THEN 0 WHEN qty > 2 THEN rand(1) WHEN rand(2) < 0.5 THEN 1 ELSE randn(3) END AS a, coalesce(discount, rand(4)) AS b, qty * rand(5) AS c, id > 3 AND rand(6) < 0.5 AS d, id > 8 OR rand(7) < 0.5 AS e FROM orders
SELECT id, rand(9) AS r FROM (SELECT id FROM orders ORDER BY id DESC)
SELECT id, concat(status, '_', floor(rand(7) * 4)) AS salted FROM orders
SELECT * FROM VALUES (rand(5)), (rand(5)), (rand(6))
SELECT id, rand(8) AS r, randn(8) AS n FROM range(100) WHERE id > 20 ORDER BY r LIMIT 3
