SELECT id FROM (SELECT *, row_number() OVER (PARTITION BY emp_id ORDER BY price) AS r FROM orders) WHERE r = 1
SELECT id, r FROM (SELECT *, row_number() OVER (PARTITION BY emp_id ORDER BY price DESC) AS r FROM orders) WHERE r <= 2
SELECT id FROM (SELECT *, row_number() OVER (PARTITION BY currency ORDER BY cents DESC NULLS FIRST) AS r FROM orders) WHERE r < 2
SELECT id, r FROM (SELECT *, row_number() OVER (PARTITION BY currency ORDER BY weight NULLS LAST) AS r FROM orders) WHERE r <= 3
SELECT id, r FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY d DESC) AS r FROM edges) WHERE r <= 2
SELECT id, r FROM (SELECT *, row_number() OVER (ORDER BY f) AS r FROM edges) WHERE r <= 3
SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY emp_id ORDER BY id DESC) AS r FROM events) WHERE r = 1
SELECT * FROM (SELECT currency, rate, row_number() OVER (PARTITION BY rate_date ORDER BY rate) AS r FROM fx) WHERE r = 1
SELECT id FROM (SELECT id, count(*) OVER (PARTITION BY dept) AS n FROM employees) WHERE n > 1
SELECT id, n FROM (SELECT id, count(*) OVER (PARTITION BY dept, age) AS n FROM employees) WHERE n = 1
SELECT id FROM (SELECT *, max(salary) OVER (PARTITION BY dept) AS top FROM employees) WHERE salary = top
SELECT id, sum(qty) OVER (PARTITION BY status) AS a, count(qty) OVER (PARTITION BY status) AS b FROM orders
SELECT id, count(*) OVER (PARTITION BY d * 0) AS a, count(*) OVER (PARTITION BY st) AS b FROM edges
SELECT * FROM (SELECT id, status, rank() OVER (PARTITION BY lower(status) ORDER BY id) AS r FROM orders) WHERE status = 'PAID'
[ordered] SELECT id, d FROM edges ORDER BY d DESC, id LIMIT 3
[ordered] SELECT * FROM orders ORDER BY shipped, id LIMIT 5 OFFSET 2
[ordered] SELECT * FROM events ORDER BY ts DESC NULLS FIRST LIMIT 2
[ordered] SELECT id FROM edges ORDER BY f NULLS LAST LIMIT 1
SELECT max(d) AS a, min(d) AS b, max(f) AS c, max(s) AS e, min(s) AS f, count(*) AS g FROM edges
SELECT max(s) AS a, max(email) AS b, min(raw_date) AS c FROM texts
SELECT id FROM edges WHERE d > 1e308
SELECT id FROM edges WHERE f > 3.5e38 OR f = double('NaN')
SELECT id FROM edges WHERE NOT d <= double('inf')
SELECT id FROM orders WHERE ratio > 0.1
SELECT id FROM orders WHERE ratio >= 3.3D OR ratio IN (0.25, 0.1)
SELECT id FROM orders WHERE price = 19.991 OR price > 1234.555 OR qty = 2.5 OR qty IN (3.0, 7.5)
SELECT id FROM employees WHERE grade < 1000 AND grade <> 300 AND NOT grade = 4.5D
SELECT id, grade > 1000 AS a, grade = 300 AS b, age <=> 5000000000 AS c, qty * 0 AS d FROM employees JOIN orders USING (id)
SELECT id FROM orders WHERE placed = TIMESTAMP '2024-02-29 10:00:00' OR placed > TIMESTAMP '2024-03-10 00:00:01'
SELECT id FROM orders WHERE placed < TIMESTAMP '2024-01-01 00:00:01'
SELECT id FROM events WHERE to_date(ts) = '1969-12-31'
SELECT id FROM events WHERE to_date(ts) <> '2024-01-31' AND date_trunc('week', ts) <= '2024-02-27'
SELECT id, date_trunc('month', ts) = '2024-01-02' AS a, date_trunc('month', ts) <> '2024-01-02' AS b, trunc(ts, 'MM') <=> DATE '2024-01-01' AS c, date_trunc('hour', ts) > '2024-01-31 10:00:00' AS d FROM events
SELECT id FROM orders WHERE trunc(placed, 'MM') <> '2024-02-02'
SELECT id FROM orders WHERE NOT (trunc(placed, 'MM') = '2024-02-02')
SELECT id FROM orders WHERE NOT (trunc(placed, 'MM') <=> DATE '2024-02-01')
SELECT id FROM orders WHERE trunc(placed, 'week') >= '2024-02-27' AND trunc(placed, 'quarter') <= '2024-01-15'
[tz=America/New_York] SELECT id FROM events WHERE to_date(ts) = '2024-02-29' OR date_trunc('day', ts) = '2024-11-03'
[tz=Asia/Tokyo] SELECT id FROM orders WHERE placed >= TIMESTAMP '2024-02-28 15:00:00Z'
SELECT id FROM texts WHERE CAST(code AS INT) = 7
SELECT id FROM orders WHERE CAST(price AS STRING) = '2.5' OR CAST(qty AS STRING) = '03' OR CAST(placed AS STRING) = '2024-1-1'
SELECT id FROM orders WHERE CAST(qty AS BOOLEAN) = true
SELECT id FROM orders WHERE CAST(price AS DECIMAL(10,0)) = 20 OR CAST(weight AS FLOAT) = 1.005F
SELECT id FROM orders WHERE CAST(cents AS FLOAT) = 24998751F OR CAST(big AS DOUBLE) = 1e14
SELECT id, s LIKE '' AS a, s LIKE '%' AS b, s LIKE '%%' AS c, contains(s, '') AS d, startswith(s, '') AS e, s RLIKE '' AS f, s RLIKE '^.*$' AS g, s RLIKE 'tab.*line' AS h, s RLIKE '^tab.here' AS i, s RLIKE '0%_' AS j, s RLIKE 'a\\.b\\|c\\\\' AS k, s RLIKE 'a.b' AS l FROM texts
SELECT id FROM texts WHERE s RLIKE 'here.line' OR s RLIKE '^1.._d' OR s RLIKE '2$'
SELECT id FROM texts WHERE s LIKE '日%' OR s LIKE 'Stra_e%' OR s > 'z' AND s LIKE '%9'
SELECT id, qty NOT IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, NULL) AS a, status IN ('a', 'b', 'c', 'd', 'e', 'f', 'paid') AS b, -weight IN (0D, 1, 2, 3, 4, 5, 6) AS c FROM orders
SELECT id, transform(scores, v -> v IN (1, 2, 3, 4, 5, 6, 7)) AS a, try_cast(id IN (1, 2, 3, 4, 5, 6, 7) AS INT) AS b FROM events
SELECT id, filter(tags, t -> t IN ('a', 'b', 'c', 'd', 'e', 'f', 'web') AND id IN (1, 2, 3, 4, 5, 6, 10)) AS a FROM events
SELECT id, CASE length(concat(status, currency, status, currency, upper(status))) + id WHEN 19 THEN id IN (1, 2, 3, 4, 5, 6, 8) END AS a FROM orders
SELECT e.id, o.id AS oid FROM employees e LEFT JOIN orders o ON e.id = o.emp_id AND e.age IN (23, 27, 29, 34, 38, 45, 61) AND o.qty NOT IN (1, 2, 4, 5, 6, 8, 9)
SELECT e.id, o.id AS oid FROM employees e FULL JOIN orders o ON e.id = o.emp_id AND o.qty IN (1, 2, 3, 4, 5, 6, 8, 9)
SELECT e.id FROM employees e LEFT JOIN orders o ON e.id = o.emp_id WHERE coalesce(o.qty, 0) = 0 AND concat_ws('', o.status) <> 'open'
SELECT e.id FROM employees e LEFT JOIN orders o ON e.id = o.emp_id WHERE xxhash64(o.qty) = 42 AND hash(o.qty) = 42
SELECT e.id, k FROM employees e LEFT JOIN (SELECT emp_id, 1 AS k FROM orders) o ON e.id = o.emp_id WHERE k IS NULL
SELECT DISTINCT e.id FROM employees e LEFT JOIN (SELECT emp_id FROM orders GROUP BY ROLLUP (emp_id)) o ON e.manager_id <=> o.emp_id
SELECT count(*) AS n FROM employees e LEFT JOIN (SELECT emp_id FROM orders GROUP BY ROLLUP (emp_id)) o ON e.manager_id <=> o.emp_id
SELECT a.id, b.id AS other FROM events a JOIN events b ON a.device = b.device AND a.id < b.id
SELECT a.id, b.id AS other FROM edges a JOIN edges b ON a.ai = b.ai OR a.d = -b.d
SELECT a.id, b.id AS other FROM edges a JOIN edges b ON a.d = b.f
SELECT id FROM edges WHERE st IN (SELECT st FROM edges WHERE id IN (2, 5)) OR ai IN (SELECT ai FROM edges WHERE id = 6)
SELECT * FROM (SELECT dept, count(*) AS n FROM employees GROUP BY CUBE (dept)) WHERE dept IS NULL
SELECT * FROM (SELECT count(*) AS n FROM employees) WHERE 1 = 0
SELECT dept, upper(dept) AS u, count(*) AS n FROM employees GROUP BY GROUPING SETS ((dept), (upper(dept)))
SELECT dept, count(*) AS n FROM employees WHERE dept = 'eng' GROUP BY ROLLUP (dept) HAVING dept IS NULL
SELECT a, b, count(*) AS n FROM (SELECT dept AS a, dept AS b FROM employees) GROUP BY ROLLUP (a, b)
SELECT e.id, o.emp_id, count(*) AS n FROM employees e JOIN orders o ON e.id = o.emp_id GROUP BY CUBE (e.id, o.emp_id)
SELECT * FROM (SELECT qty FROM orders EXCEPT ALL SELECT grade FROM employees) WHERE qty IS NULL OR qty = 3
SELECT * FROM (SELECT qty FROM orders WHERE false UNION SELECT grade FROM employees)
SELECT grade FROM employees EXCEPT SELECT qty FROM orders WHERE false
SELECT sort_array(collect_list(DISTINCT status)) AS a, count(DISTINCT -weight * 0) AS b, sum(DISTINCT qty + 1) AS c, avg(qty + 1) AS d FROM orders
SELECT id FROM orders WHERE qty = qty AND (price > 5 OR NOT price > 5) AND (shipped = placed OR shipped IS NULL AND placed IS NULL)
SELECT id, qty = id OR qty IS NULL AND id IS NULL AS a, (qty > 0 AND price > 5) OR (qty > 0 AND NULL) AS b FROM orders
SELECT id, qty DIV 1 AS a, qty % 1 AS b, weight + 0 AS c, price * 1 AS d, CAST(-weight + 0 AS STRING) AS e FROM orders
SELECT id, t FROM (SELECT id, explode_outer(tags) AS t FROM events) WHERE t IS NULL
SELECT count(*) AS n FROM (SELECT explode(tags), explode(scores) FROM events)
SELECT id FROM events WHERE device.version IS NULL
SELECT id FROM events WHERE device.os = 'ios' OR device.version > 13
SELECT count(device.os) AS a, count(device) AS b, max(device.version) AS c, count(tags) AS d FROM events
SELECT count(*) AS n FROM (SELECT id, uuid() AS u FROM orders) t WHERE u = u AND rand() < 2
SELECT count(DISTINCT u) AS n FROM (SELECT uuid() AS u, explode(tags) FROM events)
SELECT id, rand(42) AS x FROM orders
SELECT id, current_date() > placed AS a, datediff(current_date, current_timestamp()) AS b, current_timezone() AS c FROM orders
