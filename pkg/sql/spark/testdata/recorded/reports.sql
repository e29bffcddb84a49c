-- Queries in the style of reports and cleaning jobs, where clauses meet.
SELECT dept, round(100.0 * count_if(active) / count(*), 1) AS pct, sum(bonus) / sum(salary) AS r, avg(salary + bonus) AS a, avg(grade) AS g, sum(grade) AS s FROM employees GROUP BY dept
SELECT status, sum(price * qty) / nullif(sum(qty), 0) AS unit, avg(price * discount) AS d, sum(big * qty) AS b, avg(ratio) AS r, sum(ratio) AS s FROM orders GROUP BY status
SELECT id, price / sum(price) OVER () AS share, price - avg(price) OVER (PARTITION BY currency) AS gap, sum(big) OVER (ORDER BY id) / 3 AS b FROM orders
SELECT id, price * 1.19, price * (1 - discount), cents / 100, cents / 100.0, cents * 0.01, qty % 3, price % 1, weight * price, ratio * qty, ratio + 0.1, big / price FROM orders WHERE price <> 0
SELECT id, CAST(ratio AS DOUBLE) AS a, CAST(ratio AS DECIMAL(20,10)) AS b, CAST(price AS FLOAT) AS c, try_cast(weight AS DECIMAL) AS d, CAST(big AS STRING) AS e, CAST(discount AS STRING) AS f, CAST(qty AS BOOLEAN) AS g FROM orders
SELECT id, try_cast(num AS DECIMAL(10,2)) AS a, try_cast(num AS BIGINT) AS b, try_cast(num AS FLOAT) AS c, try_cast(raw_date AS TIMESTAMP) AS d, try_cast(dmy AS DATE) AS e, try_cast(stamp AS TIMESTAMP_NTZ) AS f FROM texts
SELECT id, CAST(items AS STRING) AS a, CAST(attrs AS STRING) AS b, items.sku AS c, items[0] IS NULL AS d FROM events WHERE size(items) > 0
SELECT id, CAST(ts AS DECIMAL(20,6)) AS a, CAST(ts AS INT) AS b, CAST(ts AS FLOAT) AS c, CAST(CAST(ts AS LONG) / 60 * 60 AS TIMESTAMP) AS d FROM events
SELECT id FROM orders WHERE placed BETWEEN '2024-01-01' AND '2024-02-29 10:00:00' AND status <> 'void' AND weight > '1'
SELECT id FROM orders WHERE ratio IN (0.1, 0.5) OR ratio > 1 OR price IN (19.99, 5) OR weight = 2.5
SELECT e.dept, count(DISTINCT o.id) AS n, sum(DISTINCT o.price) AS s, count(o.shipped) AS c FROM employees e LEFT JOIN orders o ON o.emp_id = e.id GROUP BY e.dept HAVING count(o.id) > 0 OR e.dept IS NULL
SELECT CASE WHEN age < 30 THEN 'young' ELSE 'old' END, count(*) FROM employees GROUP BY CASE WHEN age < 30 THEN 'young' ELSE 'old' END
SELECT concat(dept, '-', CAST(age div 10 AS STRING)), max(name) FROM employees GROUP BY dept, age div 10
SELECT upper(dept) d, count(*) c FROM employees GROUP BY UPPER(employees.dept) HAVING upper(dept) LIKE 'E%'
SELECT substr(name, 1, 1) AS i, count(*) FROM employees GROUP BY substring(name, 1, 1)
SELECT age + bonus + id AS x FROM employees GROUP BY id + (bonus + age)
SELECT date(hired) AS x, count(*) FROM employees GROUP BY CAST(hired AS DATE)
SELECT device['os'] AS os, attrs.lang AS l, count(*) FROM events GROUP BY device.os, attrs['lang']
SELECT items[0].sku, count(*) FROM events WHERE size(items) > 0 GROUP BY items[0].sku
SELECT year(placed) y, month(placed) m, count(*) FROM orders GROUP BY y, m WITH CUBE
SELECT if(grouping(dept) = 1, 'all', dept) AS d, sum(salary) AS s, rank() OVER (PARTITION BY grouping(dept) ORDER BY sum(salary) DESC) AS r FROM employees GROUP BY ROLLUP (dept)
SELECT dept, count(dept), max(dept), count(DISTINCT currency) FROM employees GROUP BY ROLLUP (dept)
SELECT dept, max(age) - min(age) AS spread, spread * 2 AS twice FROM employees GROUP BY dept
SELECT age div 10 AS decade, decade * 10 AS low, count(*) FROM employees GROUP BY decade
SELECT age div 10 AS decade, decade * 10 AS low, count(*) FROM employees GROUP BY 1, 2
SELECT age div 10 AS decade, decade * 10 AS low, count(*) FROM employees GROUP BY ALL
SELECT age + 1 AS older, sum(older) FROM employees GROUP BY age
SELECT dept, count(*) AS n, row_number() OVER (ORDER BY dept) AS r FROM employees GROUP BY ALL
SELECT dept, count(*) AS n, sum(count(*)) OVER (ORDER BY dept) AS r, n + 1 AS m FROM employees GROUP BY dept
SELECT count(*) AS n, max(id) OVER () FROM employees
[other-error: Spark resolves the name in another order, and meets another fault first] SELECT dept, count(*) n, rank() OVER (ORDER BY count(*)) r FROM employees GROUP BY dept HAVING r = 1
[other-error: Spark resolves the name in another order, and meets another fault first] SELECT id, row_number() OVER (ORDER BY id) r FROM employees HAVING r = 1
[refused: HAVING cannot name a column that has no alias] SELECT dept, sum(bonus) FROM employees GROUP BY dept HAVING `sum(bonus)` > 100
SELECT `count(1)` FROM (SELECT count(*) FROM employees)
SELECT dept, bool_and(age > 30) AS a, max(active) AS b, sum(CAST(active AS INT)) AS c, count(if(active, 1, NULL)) AS d, min(struct(age, name)) AS e FROM employees GROUP BY dept
SELECT emp_id, map_from_entries(sort_array(collect_list(struct(id, price)))) AS m, size(collect_set(status)) AS n, aggregate(collect_list(qty), 0L, (a, x) -> a + x) AS t FROM orders GROUP BY emp_id
SELECT emp_id, transform(sort_array(collect_list(qty)), x -> x / sum(qty)) AS shares FROM orders WHERE qty > 0 GROUP BY emp_id
SELECT emp_id, sort_array(flatten(collect_list(tags))) AS t, max(size(tags)) AS n, sum(aggregate(scores, 0, (a, x) -> a + x)) AS s FROM events GROUP BY emp_id
SELECT kind, count(DISTINCT device.os) AS a, count(DISTINCT to_date(ts)) AS b, min(ts) AS c, percentile_approx(id, 0.5) AS d FROM events GROUP BY 1
SELECT t.tag, count(*) AS n FROM events e LATERAL VIEW explode(e.tags) t AS tag WHERE t.tag IS NOT NULL GROUP BY t.tag
SELECT id, item.sku, item.qty * 2 FROM events LATERAL VIEW explode(items) AS item
SELECT id, i.* FROM events LATERAL VIEW OUTER inline(items) i
SELECT e.id, x.item.* FROM events e LATERAL VIEW explode(items) x AS item
SELECT DISTINCT explode(tags) AS tag FROM events
SELECT explode(tags) AS tag, count(*) FROM events GROUP BY tag
SELECT id, explode(scores) AS s FROM events WHERE s > 1
SELECT v.id, m.name, tag FROM events v JOIN employees m ON v.emp_id = m.id LATERAL VIEW explode(tags) t AS tag
SELECT id, CAST(explode(scores) AS STRING) FROM events
SELECT id, last(price, true) OVER (PARTITION BY emp_id ORDER BY placed DESC, id ROWS UNBOUNDED PRECEDING) AS a, first(status) OVER (PARTITION BY emp_id ORDER BY id DESC) AS b, count(shipped) OVER (ORDER BY placed) AS c, stddev(price) OVER (PARTITION BY currency) AS d FROM orders
SELECT id, sum(qty) OVER (ORDER BY CAST(placed AS TIMESTAMP) RANGE BETWEEN INTERVAL 7 DAYS PRECEDING AND CURRENT ROW) AS a, sum(qty) OVER (ORDER BY unix_date(placed) RANGE 30 PRECEDING) AS b FROM orders
SELECT id, count(*) OVER (PARTITION BY emp_id ORDER BY CAST(ts AS LONG) RANGE BETWEEN 3600 * 24 PRECEDING AND 1 PRECEDING) AS n FROM events
SELECT id, CAST(ts - lag(ts) OVER (ORDER BY id) AS STRING) AS gap, CAST(ts - lag(ts) OVER (ORDER BY id) AS BIGINT) AS s, ts - lag(ts) OVER (ORDER BY id) > INTERVAL 30 MINUTES AS b FROM events
SELECT id, lag(price, 1, 'x') OVER (ORDER BY id) AS p FROM orders
SELECT id, lag(weight, 1, 0) OVER (ORDER BY id) AS w, lead(status, 1, status) OVER (ORDER BY id) AS s, lag(qty, 1, 0L) OVER (ORDER BY id) AS q, lag(placed, 1, current_date()) OVER (ORDER BY id) IS NULL AS d FROM orders
SELECT id, lag(price, qty) OVER (ORDER BY id) FROM orders
SELECT *, count(*) OVER (PARTITION BY currency) AS n FROM fx
SELECT id, sum(qty) OVER (w ORDER BY id) FROM orders WINDOW w AS (PARTITION BY currency)
SELECT * FROM employees e JOIN orders o ON e.id = o.emp_id WHERE o.id = 1
SELECT e.*, o.price FROM employees e LEFT SEMI JOIN orders x ON e.id = x.emp_id JOIN orders o ON e.id = o.id
SELECT currency, count(*) FROM orders FULL JOIN fx USING (currency) GROUP BY currency
SELECT orders.id, fx.currency FROM orders LEFT JOIN fx USING (currency) WHERE fx.rate IS NULL
SELECT o.id, f.rate FROM orders o LEFT JOIN fx f ON f.currency = o.currency AND f.rate_date = (SELECT max(rate_date) FROM fx)
SELECT o.id, f.rate FROM orders o JOIN fx f ON f.currency = o.currency WHERE f.rate_date = (SELECT max(rate_date) FROM fx x WHERE x.currency = o.currency AND x.rate_date <= o.placed)
SELECT id, (SELECT max_by(rate, rate_date) FROM fx WHERE fx.currency = o.currency) * price AS usd, coalesce((SELECT sum(amount) FROM salaries WHERE emp_id = o.emp_id), 0) AS s FROM orders o
SELECT id FROM employees e WHERE salary > (SELECT avg(salary) FROM employees WHERE dept = e.dept) AND NOT EXISTS (SELECT 1 FROM orders o WHERE o.emp_id = e.id AND o.qty < 0)
SELECT id FROM employees e WHERE (SELECT count(*) FROM orders WHERE emp_id = e.id) BETWEEN 1 AND 2
SELECT id FROM employees e WHERE id IN (SELECT emp_id FROM orders GROUP BY emp_id HAVING sum(qty) > e.grade)
SELECT id, (SELECT count(DISTINCT status) FROM orders WHERE emp_id = e.id OR emp_id = e.manager_id) AS n FROM employees e
SELECT id, (SELECT count(*) FROM orders WHERE emp_id = e.id GROUP BY emp_id) AS n FROM employees e
SELECT id, (SELECT count(*) FROM orders WHERE emp_id = e.id GROUP BY status) AS n FROM employees e WHERE id > 9
SELECT id FROM employees WHERE age > ALL (SELECT qty FROM orders)
SELECT id, (SELECT collect_list(name) FROM employees WHERE manager_id = e.id AND id = 2) AS l FROM employees e
WITH t AS (SELECT id, CAST(num AS INT) AS v, num FROM texts) SELECT a.v FROM t a JOIN t b ON a.id = b.id WHERE a.id = 1 AND b.num = a.num
SELECT t.id FROM texts t JOIN employees e ON CAST(t.num AS INT) = e.id WHERE t.num RLIKE '^[0-9]{1,5}$'
SELECT attrs.LANG FROM events GROUP BY attrs.lang
SELECT id, CASE WHEN qty <> 0 THEN sum(cents) OVER () / qty END AS x FROM orders
SELECT emp_id, CASE WHEN sum(qty) = 0 THEN NULL ELSE sum(cents) / sum(qty) END AS x FROM orders GROUP BY emp_id
SELECT sum(CASE WHEN qty <> 0 THEN cents / qty END) AS a, avg(try_divide(price, qty)) AS b FROM orders
SELECT count(*) FROM (SELECT cents / qty AS q FROM orders)
SELECT id FROM (SELECT id, cents / qty AS q FROM orders) WHERE id = 1
SELECT id, cents / qty AS q FROM orders WHERE qty <> 0 AND id IN (SELECT id FROM employees)
SELECT id, cents / qty AS q FROM orders WHERE id IN (SELECT id FROM orders WHERE qty <> 0)
SELECT dept, 'all' AS kind, count(*) AS n FROM employees GROUP BY dept UNION ALL SELECT NULL, 'total', sum(0.5) FROM employees
SELECT hired FROM employees UNION SELECT '2024-01-01' EXCEPT SELECT ts FROM events
SELECT * FROM (SELECT id, name FROM employees EXCEPT ALL SELECT emp_id, NULL FROM orders) x WHERE x.id < 3
SELECT * FROM orders PIVOT (count(id) FOR status IN ('paid')) WHERE qty = 3
SELECT * FROM (SELECT year(placed) y, quarter(placed) q, price FROM orders) PIVOT (round(avg(price), 1) FOR q IN (1 q1, 2 q2, 3, 4))
SELECT * FROM (SELECT dept, active, name, hired FROM employees) PIVOT (max(name) AS who, min(hired) AS since FOR active IN (true, false))
SELECT * FROM (SELECT dept, currency, salary FROM employees) PIVOT (coalesce(sum(salary), 0) FOR currency IN ('USD', 'JPY'))
SELECT k, count(*) FROM employees UNPIVOT (v FOR k IN (age AS `Age`, grade, rating)) GROUP BY k
SELECT id, name FROM employees WHERE NOT active OR dept NOT IN ('eng') AND NOT age >= 40
SELECT id, 1 + 2 * 3 % 4 - -id, 2 * 3 div 4, 1 < 2 = true, NOT id = 1, id & 1 = 0, 'a' || 1 || 2.50 || true, -2147483648 FROM employees
SELECT id year, name AS `select`, age `order`, dept user, rating desc, hired AS timestamp, active end, bonus left FROM employees
SELECT employees.id, EMPLOYEES.`name`, employees . age FROM employees
SELECT 'it''s', "say ""hi""", 'tab\there', '\101\z\%\_', '', ' ', "a" 'b', 1.e2, 1.0e-2BD
SELECT id, CAST(name AS CHAR(5)) AS a, CAST(id AS LONG) AS b, CAST(id AS SHORT) AS c, CAST(id AS BYTE) AS d, CAST(id AS REAL) AS e, CAST(id AS DEC(5)) AS f, CAST(id AS NUMERIC(6, 2)) AS g, CAST(id AS INTEGER) AS h FROM employees
SELECT typeof(salary * 1.5), typeof(age / 2), typeof(grade + grade), typeof(NULL), typeof(salary + rating), typeof(coalesce(salary, 0)), typeof(sum(salary) OVER ()) FROM employees LIMIT 1

[ordered]
SELECT name FROM employees ORDER BY lower(name) DESC NULLS LAST, id
SELECT dept, avg(salary) AS pay FROM employees GROUP BY dept ORDER BY avg(salary) DESC, dept LIMIT 3
SELECT dept, count(*) FROM employees GROUP BY dept HAVING count(*) > 1 ORDER BY 2 DESC, 1
SELECT dept AS d, count(*) AS n FROM employees e GROUP BY dept ORDER BY n DESC, e.dept
SELECT id, rank() OVER (ORDER BY bonus) AS r FROM employees ORDER BY r DESC, id
SELECT id FROM employees ORDER BY CASE dept WHEN 'hr' THEN 0 ELSE 1 END, id DESC
SELECT device.os, id FROM events ORDER BY device.os, device.version DESC, id
SELECT device.os AS device, id FROM events ORDER BY device, id
SELECT CAST(id AS STRING) FROM employees ORDER BY id
SELECT CAST(id AS STRING) AS id FROM employees ORDER BY employees.id
SELECT code FROM texts ORDER BY code DESC
SELECT DISTINCT dept FROM employees ORDER BY upper(dept) DESC
SELECT DISTINCT upper(dept) FROM employees ORDER BY 1
SELECT e.id FROM employees e JOIN orders o ON o.emp_id = e.id ORDER BY o.price, o.id
SELECT currency FROM orders LEFT JOIN fx USING (currency) ORDER BY fx.currency, orders.id
SELECT id FROM employees WHERE id < 3 UNION ALL SELECT id + 10 FROM orders ORDER BY id DESC LIMIT 4 OFFSET 1
SELECT sum(qty) AS qty FROM orders GROUP BY status ORDER BY qty DESC
SELECT status, max(price) AS price FROM orders GROUP BY status ORDER BY max(price), status
SELECT status, sum(qty) total FROM orders GROUP BY status ORDER BY `total` + count(*), status
SELECT status, count(*) FROM orders GROUP BY status ORDER BY `count(1)`, status
SELECT id FROM employees SORT BY age DESC, id

SELECT (id AS INT) FROM employees
SELECT try_multiply(k, 'x') FROM edges
SELECT try_multiply(k, '2'), try_add(s, 2), try_divide(de, '2') FROM edges
SELECT lag(n, '2') OVER (ORDER BY id) FROM edges
SELECT mode(bo, NULL) FROM edges
[other-error: Spark resolves the query in another order, and meets another fault first] SELECT max(n) FROM edges GROUP BY ROLLUP (k) HAVING grouping(k) = 1
SELECT max(n) FROM edges GROUP BY ROLLUP (k) HAVING k = 1
SELECT max(n) FROM edges GROUP BY ROLLUP (k) ORDER BY k
SELECT k, max(n) AS n FROM edges e GROUP BY ROLLUP (k) HAVING e.k > 1 OR min(id) = 1
SELECT coalesce(k, 9) AS k, max(n) FROM edges GROUP BY ROLLUP (k) HAVING k > 2
SELECT coalesce(k, 9) AS k, max(n) FROM edges GROUP BY ROLLUP (k) HAVING grouping(k) = 0
SELECT k AS x, max(n) FROM edges GROUP BY ROLLUP (k) HAVING k > 2
[ordered] SELECT coalesce(k, 9) AS k, max(n) AS m FROM edges GROUP BY ROLLUP (k) ORDER BY k, m
