SELECT IDENTIFIER('i' || 'd'), IDENTIFIER('e.name'), IDENTIFIER('`dept`') FROM IDENTIFIER('employ' || 'ees') e
SELECT IDENTIFIER('device.os'), IDENTIFIER('device').version, IDENTIFIER('events.id') FROM events
SELECT IDENTIFIER('abs')(-1), IDENTIFIER('co' || 'alesce')(NULL, 2), IDENTIFIER('COUNT')(id) FROM orders
SELECT IDENTIFIER('sum')(qty) OVER (ORDER BY id) AS x FROM orders
SELECT * FROM IDENTIFIER('ra' || 'nge')(0, 2)
SELECT IDENTIFIER(concat('i', lower('D'))) FROM IDENTIFIER(lower('ORDERS'))
SELECT IDENTIFIER('status'), count(*) FROM orders GROUP BY IDENTIFIER('status') ORDER BY IDENTIFIER('status')
[:t:string=orders :c:string=qty] SELECT sum(IDENTIFIER(:c)) FROM IDENTIFIER(:t)
[:t:string=ord] SELECT count(*) FROM IDENTIFIER(:t || 'ers')
WITH IDENTIFIER('v')(IDENTIFIER('a')) AS (VALUES (1)) SELECT IDENTIFIER('a') AS IDENTIFIER('b') FROM IDENTIFIER('v') AS IDENTIFIER('w')
[wrong: Spark's analyser rejects this query, whose meaning is clear] SELECT IDENTIFIER('o').IDENTIFIER('id'), o.IDENTIFIER('qty'), IDENTIFIER('o').* FROM (SELECT id, qty FROM orders) o
SELECT IDENTIFIER('i' 'd') FROM orders JOIN employees USING (IDENTIFIER('id'))
SELECT IDENTIFIER('`a b`') FROM VALUES (1) t(`a b`)
SELECT IDENTIFIER('a b') FROM VALUES (1) t(`a b`)
SELECT IDENTIFIER('id; DROP') FROM orders
SELECT IDENTIFIER(status) FROM orders
SELECT IDENTIFIER(NULL)
SELECT IDENTIFIER(1)
SELECT * FROM IDENTIFIER('nowhere')
SELECT identifier FROM VALUES (1) t(identifier)
SELECT mask('AbCD12-@', lowerChar => 'q', upperChar => 'Q', otherChar => 'o', digitChar => 'd'), mask(str => 'Ab1', digitChar => NULL), mask(otherChar => '_', str => 'a b')
SELECT mask('Ab', LOWERCHAR => 'q')
SELECT mask('Ab', 'Q', upperChar => 'q')
SELECT mask(lowerChar => 'q', 'Ab')
SELECT mask('Ab', lowerChar => 'q', lowerChar => 'r')
SELECT mask(lowerChar => 'q')
SELECT mask('Ab', colour => 'q')
SELECT upper(str => 'a')
SELECT * FROM explode(collection => array(1, 2))
SELECT * FROM posexplode_outer(collection => map('a', 1))
SELECT * FROM inline(input => array(struct(1, 'a')))
[wrong: Spark's analyser rejects this query, whose meaning is clear] SELECT id, t FROM events LATERAL VIEW explode_outer(collection => tags) x AS t
SELECT explode(collection => array(1))
[refused: DuckDB has no struct without fields] SELECT * EXCEPT (device.os, device.version) FROM (SELECT id, device FROM events)
SELECT * EXCEPT (s.b.c, s.a) FROM (SELECT 1 AS id, named_struct('a', 1, 'b', named_struct('c', 2, 'd', 3), 'e', 4) AS s)
SELECT s.* EXCEPT (b.c) FROM (SELECT named_struct('a', 1, 'b', named_struct('c', 2, 'd', 3)) AS s)
SELECT e.* EXCEPT (e.DEVICE.OS, payload, items, attrs) FROM events e
SELECT * EXCEPT (device, device.os) FROM events
SELECT * EXCEPT (device.os, device.os) FROM events
SELECT * EXCEPT (device.nope) FROM events
SELECT * EXCEPT (id.x) FROM events
SELECT * EXCEPT (items.sku) FROM (SELECT id, items FROM events)
SELECT struct(* EXCEPT (device.os)) AS x FROM (SELECT id, device FROM events)
SELECT 1 AS x, * EXCEPT (a) FROM VALUES (1) t(a)
[refused: a query needs a column] SELECT * EXCEPT (a) FROM VALUES (1) t(a)
[refused: a query needs a column] SELECT count(*) FROM (SELECT * EXCEPT (a) FROM VALUES (1) t(a))
SELECT 1 FROM VALUES (1, 2) t(a, b) WHERE 2 IN (*) AND coalesce(* EXCEPT (a)) = 2
[ordered] SELECT device.os, os FROM (SELECT id, device, upper(device.os) AS os FROM events) ORDER BY os
[ordered] SELECT device.os FROM events ORDER BY os
[ordered] SELECT device.os, id AS os FROM events ORDER BY os
[ordered] SELECT -id AS id, id FROM orders ORDER BY id
[ordered] SELECT -id AS id, id AS id FROM orders ORDER BY id
[ordered] SELECT -id AS qty, id AS qty FROM orders ORDER BY qty, id
[ordered] SELECT id, -id AS id FROM orders ORDER BY id + 1 DESC
[ordered] SELECT *, -id AS id FROM (SELECT id FROM orders) ORDER BY id
[ordered] SELECT o.id, e.id FROM orders o JOIN employees e ON e.id = o.emp_id ORDER BY o.id
[ordered] SELECT id, id FROM orders ORDER BY id DESC
[ordered] SELECT id AS a, id AS a FROM orders ORDER BY a DESC
[ordered] SELECT -id AS id FROM orders ORDER BY orders.id
[ordered] SELECT DISTINCT -id AS id, id FROM orders ORDER BY id
[ordered] SELECT device.os AS device FROM events ORDER BY device.version, id
[ordered] SELECT upper(status) AS status, status, count(*) FROM orders GROUP BY status ORDER BY status
[ordered] SELECT upper(status) AS status, count(*) AS n FROM orders GROUP BY upper(status) ORDER BY upper(status)
[ordered] SELECT status, sum(qty) AS qty FROM orders GROUP BY status ORDER BY sum(qty), status
[ordered] SELECT status, sum(qty) AS qty FROM orders GROUP BY status ORDER BY max(orders.qty), status
[ordered other-error: Spark resolves the name in another order, and meets another fault first] SELECT status AS s, count(*) AS n FROM orders GROUP BY status ORDER BY max(s), n
[ordered] SELECT status, max(id) AS id FROM orders GROUP BY status ORDER BY min(id)
[ordered] SELECT emp_id AS id, count(*) AS n FROM orders GROUP BY emp_id ORDER BY count(id), 1
[ordered] SELECT emp_id + 1 AS emp_id FROM orders GROUP BY emp_id + 1 ORDER BY emp_id + 1
SELECT status, sum(qty) AS qty FROM orders GROUP BY status HAVING qty > 5
SELECT status, sum(qty) AS qty FROM orders GROUP BY status HAVING sum(qty) > 5 AND qty < 200
SELECT upper(status) AS status, status FROM orders GROUP BY status HAVING status = 'paid'
SELECT upper(status) AS status, count(*) FROM orders GROUP BY upper(status) HAVING status = 'PAID'
SELECT upper(status) AS status, count(*) FROM orders GROUP BY upper(status) HAVING upper(status) = 'PAID'
SELECT qty % 2 AS qty, count(*) FROM orders GROUP BY qty % 2 HAVING qty % 2 = 1
SELECT qty + 1 AS qty, count(*) FROM orders GROUP BY qty + 1 HAVING qty + 1 = 4
[other-error: Spark resolves the name in another order, and meets another fault first] SELECT max(qty) AS qty, min(qty) AS qty FROM orders HAVING qty > 0
SELECT device.os, count(*) FROM events GROUP BY device.os HAVING os = 'ios'
SELECT device.os, count(*) FROM events GROUP BY os
SELECT device.os AS device, count(*) FROM events GROUP BY device.os HAVING device.os = 'ios'
SELECT device.os AS device, count(*) FROM events GROUP BY device.os ORDER BY device.os
SELECT device.os, os, count(*) FROM (SELECT device, upper(device.os) AS os FROM events) GROUP BY device.os, os HAVING os = 'IOS' ORDER BY os
SELECT qty % 2 AS qty, count(*) FROM orders GROUP BY qty
SELECT qty % 2 AS k, qty % 3 AS k, count(*) FROM orders GROUP BY k
SELECT qty AS k, qty AS k, count(*) FROM orders GROUP BY k
[other-error: Spark resolves the name in another order, and meets another fault first] SELECT qty + 1 AS k, count(*) FROM orders GROUP BY k HAVING max(k) > 3
[refused: HAVING cannot name a column that has no alias] SELECT status, count(*) FROM orders GROUP BY status HAVING `count(1)` > 1
SELECT id + 1 AS id, id + 2 AS b, b + id AS c FROM orders
SELECT 1 AS a, (SELECT a + 1) AS b
SELECT named_struct('x', id) AS s, s.x + 1 AS y FROM orders
SELECT id AS a, a + 1 AS b, sum(id) OVER (ORDER BY id) + b AS c FROM orders
SELECT transform(array(1, 2), 5), filter(array(1), true), exists(array(1), false), zip_with(array(1), array(2), 'a'), aggregate(array(1), 0, 7), transform_values(map(1, 2), 3), map_filter(map(1, 2), false)
SELECT id, transform(scores, id), forall(scores, id > 2), aggregate(scores, 0, (a, x) -> a + 1, id), map_zip_with(attrs, attrs, id), array_sort(scores, 0) FROM events
SELECT transform(array(1), NULL), filter(array(1), NULL)
SELECT transform(NULL, x -> x)
[refused: the function is not supported] SELECT current_user() = user(), session_user() = current_user, spark_partition_id() * 0, input_file_name(), input_file_block_start(), input_file_block_length()
SELECT spark_catalog.default.nope(1)
SELECT builtin.abs(-1)
[refused: the function is not supported] SELECT `abs`(-1), `+`(1, 2), `=`(1, 1), `and`(true, false), `not`(true), `%`(5, 2), `in`(1, 1, 2), div(5, 2), `==`(1, 1)
