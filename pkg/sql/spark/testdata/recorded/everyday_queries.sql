-- Model-written queries of the kinds that jobs hold: ordering, grouping, windows, joins and whole steps.
[ordered] SELECT id, age FROM employees ORDER BY age DESC, id
[ordered] SELECT name FROM employees ORDER BY salary DESC NULLS LAST, id
[ordered] SELECT dept, id FROM employees ORDER BY 1 DESC, 2
[ordered] SELECT dept, age, id FROM employees ORDER BY ALL
[ordered] SELECT id, device FROM events ORDER BY device, id
[ordered] SELECT id FROM orders ORDER BY sqrt(weight) DESC, id
[ordered] SELECT id FROM orders ORDER BY CASE status WHEN 'open' THEN 0 ELSE 1 END, abs(qty), id
[ordered] SELECT DISTINCT currency FROM orders ORDER BY currency DESC
[ordered] SELECT currency, sum(price) AS total FROM orders GROUP BY currency ORDER BY sum(qty) DESC, total LIMIT 3
SELECT dept, min(name) AS a, max(hired) AS b, bool_and(active) AS c, bool_or(active) AS d, every(age > 25) AS e, any(age > 50) AS f, max(active) AS g, avg(salary) AS h, avg(grade) AS i, sum(grade) AS j FROM employees GROUP BY dept
SELECT sum(DISTINCT price) AS a, avg(DISTINCT qty) AS b, sum(ratio) AS c, sum(big) AS d, try_sum(cents) AS e, try_avg(price) AS f, avg(cents) AS g, avg(discount) AS h FROM orders
SELECT dept, currency, grouping_id() AS g, count(*) AS n FROM employees GROUP BY GROUPING SETS ((dept), (currency), ())
SELECT coalesce(dept, 'all') AS d, active, sum(salary) AS s FROM employees GROUP BY ROLLUP (dept, active) HAVING grouping(active) = 1
SELECT dept, active, count(*) AS n FROM employees GROUP BY dept, active WITH CUBE
SELECT year(hired) AS y, count(*) AS n FROM employees GROUP BY y
SELECT year(hired) + 1 AS y, count(*) AS n FROM employees GROUP BY year(hired) HAVING max(age) > 30
SELECT count(*) AS n FROM employees HAVING count(*) > 1
SELECT device.os, count(*) AS n, max(ts) AS last FROM events GROUP BY device.os
SELECT attrs['lang'] AS lang, count(DISTINCT emp_id) AS n FROM events GROUP BY attrs['lang']
SELECT emp_id, sort_array(flatten(collect_list(tags))) AS a, size(collect_set(kind)) AS b, array_sort(array_agg(DISTINCT kind)) AS c FROM events GROUP BY emp_id
SELECT dept, listagg(name, ', ') WITHIN GROUP (ORDER BY name) AS a, percentile_cont(0.5) WITHIN GROUP (ORDER BY salary) AS b, var_pop(age) AS c, stddev_samp(salary) AS d FROM employees GROUP BY dept
SELECT mode(dept) AS a, approx_percentile(salary, array(0.5, 0.9)) AS b, bit_or(grade) AS c, count(age, bonus) AS d FROM employees
SELECT emp_id, map_from_entries(sort_array(collect_list(struct(from_date, amount)))) AS history FROM salaries GROUP BY emp_id
SELECT id, any_value(name) AS a, first(dept) AS b, last(age) AS c FROM employees GROUP BY id
SELECT window.start AS since, window.end AS until, count(*) AS n FROM events GROUP BY window(ts, '1 hour')
SELECT id, dense_rank() OVER (PARTITION BY dept ORDER BY rating DESC) AS a, count(*) OVER (PARTITION BY dept) AS b, salary / sum(salary) OVER () AS c, avg(age) OVER (PARTITION BY dept) AS d FROM employees
SELECT id, sum(price) OVER (ORDER BY placed RANGE BETWEEN INTERVAL 30 DAYS PRECEDING AND CURRENT ROW) AS x FROM orders
SELECT id, count(*) OVER (ORDER BY placed RANGE BETWEEN 7 PRECEDING AND CURRENT ROW) AS x FROM orders
SELECT id, count(*) OVER (PARTITION BY emp_id ORDER BY ts RANGE BETWEEN INTERVAL 1 HOUR PRECEDING AND CURRENT ROW) AS a, count(*) OVER (ORDER BY CAST(ts AS LONG) RANGE BETWEEN 3600 PRECEDING AND 0 FOLLOWING) AS b FROM events
SELECT id, datediff(placed, lag(placed) OVER (PARTITION BY emp_id ORDER BY placed, id)) AS gap, lead(status, 2) OVER (ORDER BY id) AS later, lag(qty, -1) OVER (ORDER BY id) AS next FROM orders
SELECT id, size(collect_set(status) OVER (PARTITION BY emp_id)) AS a, max_by(id, price) OVER (PARTITION BY currency) AS b, median(price) OVER (PARTITION BY currency) AS c, count_if(qty > 0) OVER (ORDER BY id) AS d, percentile_approx(qty, 0.5) OVER () AS e FROM orders
SELECT id, last_value(shipped) IGNORE NULLS OVER (ORDER BY id) AS a, nth_value(discount, 3) IGNORE NULLS OVER (ORDER BY id) AS b, stddev(qty) OVER (ORDER BY id ROWS 2 PRECEDING) AS c, min(placed) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS d FROM orders
SELECT id, count(DISTINCT status) OVER (PARTITION BY emp_id) FROM orders
[other-error: Spark has only a numbered placeholder for a class] SELECT id FROM orders WHERE row_number() OVER (ORDER BY id) = 1
[other-error: Spark has only a numbered placeholder for a class] SELECT id, rank() OVER () FROM orders
SELECT e.id, o.id AS oid FROM orders o RIGHT JOIN employees e ON o.emp_id = e.id AND o.status = 'paid'
SELECT * FROM (SELECT emp_id, qty FROM orders) a FULL JOIN (SELECT emp_id, kind FROM events) b USING (emp_id)
SELECT emp_id, a.emp_id AS l, b.emp_id AS r FROM orders a RIGHT JOIN salaries b USING (emp_id)
SELECT e.id FROM employees e LEFT SEMI JOIN orders o ON o.emp_id = e.id AND o.price > e.age
SELECT e.id, o.id AS oid FROM employees e JOIN orders o ON e.id = o.emp_id OR e.manager_id = o.emp_id
SELECT e.id, o.id AS oid FROM employees e FULL JOIN orders o ON e.salary < o.price
SELECT e.id, f.rate FROM employees e JOIN fx f WHERE f.currency = 'XTS'
SELECT e.id, t.price FROM employees e LEFT JOIN LATERAL (SELECT price FROM orders o WHERE o.emp_id = e.id ORDER BY placed DESC, id LIMIT 1) t
SELECT a.id, b.id AS other FROM texts a JOIN texts b ON lower(trim(a.email)) = lower(trim(b.email)) AND a.id < b.id
SELECT id FROM employees e WHERE EXISTS (SELECT 1 FROM orders o WHERE o.emp_id = e.id) AND NOT EXISTS (SELECT * FROM events v WHERE v.emp_id = e.id AND v.kind = 'error')
SELECT id FROM employees e WHERE salary > (SELECT avg(salary) FROM employees WHERE dept = e.dept)
SELECT emp_id, amount FROM salaries WHERE (emp_id, from_date) IN (SELECT emp_id, max(from_date) FROM salaries GROUP BY emp_id)
SELECT id FROM orders WHERE (emp_id, currency) NOT IN (SELECT emp_id, currency FROM salaries)
SELECT id, (SELECT rate FROM fx f WHERE f.currency = o.currency AND rate_date <= placed ORDER BY rate_date DESC LIMIT 1) AS rate FROM orders o
SELECT id, (SELECT rate FROM fx f WHERE f.currency = o.currency) AS rate FROM orders o
SELECT id, EXISTS (SELECT 1 FROM employees r WHERE r.manager_id = e.id) AS leads FROM employees e
SELECT * FROM (WITH t AS (SELECT dept, count(*) AS n FROM employees GROUP BY dept) SELECT a.dept FROM t a JOIN t b ON a.n = b.n + 1)
WITH RECURSIVE chain AS (SELECT id, name AS path FROM employees WHERE manager_id IS NULL UNION ALL SELECT e.id, concat(path, '/', e.name) FROM employees e JOIN chain c ON e.manager_id = c.id) SELECT * FROM chain
SELECT emp_id FROM orders EXCEPT ALL SELECT emp_id FROM events
SELECT emp_id, currency FROM orders EXCEPT SELECT emp_id, currency FROM salaries
SELECT placed AS t FROM orders UNION DISTINCT SELECT ts FROM events
(SELECT id, price FROM orders ORDER BY price DESC LIMIT 2) UNION ALL (SELECT id, salary FROM employees ORDER BY salary DESC LIMIT 1)
SELECT tags FROM events INTERSECT SELECT array('web')
SELECT attrs FROM events UNION SELECT attrs FROM events
SELECT * FROM (SELECT emp_id, quarter(placed) AS q, qty * price AS v FROM orders) PIVOT (round(avg(v), 1) FOR q IN (1 AS q1, 4 AS q4))
SELECT emp_id, coalesce(`2024`, 0) AS now FROM (SELECT emp_id, year(placed) AS y, qty FROM orders) PIVOT (sum(qty) FOR y IN (2023, 2024))
SELECT * FROM fx PIVOT (first(rate) FOR currency IN ('EUR', 'GBP'))
SELECT * FROM (SELECT emp_id, kind, id FROM events) PIVOT (count(id) AS n, max(id) FOR kind IN ('buy', NULL))
SELECT id, k, v FROM employees UNPIVOT (v FOR k IN (age AS years, bonus AS `extra pay`))
[other-error: Spark resolves the query in another order, and meets another fault first] SELECT id, k, d, n FROM orders UNPIVOT ((d, n) FOR k IN ((placed, qty) AS a, (shipped, emp_id) AS b))
SELECT id, item.sku, item.qty FROM events LATERAL VIEW explode(items) AS item
SELECT sku, sum(qty) AS n FROM events LATERAL VIEW inline(items) t GROUP BY sku
SELECT trim(part) AS part, count(*) AS n FROM texts LATERAL VIEW explode(split(csv, ',')) p AS part WHERE part <> '' GROUP BY 1
SELECT e.name, t.tag FROM (SELECT emp_id, explode(array_distinct(tags)) AS tag FROM events) t JOIN employees e ON e.id = t.emp_id
SELECT v.id, tag FROM events v JOIN employees e ON e.id = v.emp_id LATERAL VIEW explode(tags) t AS tag WHERE e.dept = 'sales'
SELECT DISTINCT explode(map_keys(attrs)) AS k FROM events
WITH days AS (SELECT explode(sequence(DATE '2024-01-29', DATE '2024-02-03')) AS d), grid AS (SELECT d, currency FROM days CROSS JOIN (SELECT DISTINCT currency FROM fx)) SELECT d, g.currency, last(rate, true) OVER (PARTITION BY g.currency ORDER BY d) AS rate FROM grid g LEFT JOIN fx f ON f.currency = g.currency AND f.rate_date = d
WITH d AS (SELECT DISTINCT emp_id, to_date(ts) AS day FROM events), g AS (SELECT *, date_sub(day, row_number() OVER (PARTITION BY emp_id ORDER BY day)) AS island FROM d) SELECT emp_id, min(day) AS since, count(*) AS days FROM g GROUP BY emp_id, island
WITH f AS (SELECT emp_id, trunc(min(placed), 'MM') AS cohort FROM orders GROUP BY emp_id) SELECT cohort, CAST(months_between(trunc(placed, 'MM'), cohort) AS INT) AS age, count(DISTINCT o.emp_id) AS n FROM orders o JOIN f USING (emp_id) GROUP BY ALL
SELECT a.emp_id, a.from_date, datediff(a.to_date, b.from_date) AS overlap FROM salaries a JOIN salaries b ON a.emp_id = b.emp_id AND a.from_date < b.from_date AND a.to_date > b.from_date
SELECT count(*) AS n, sum(CAST(dept IS NULL AS INT)) AS no_dept, round(100.0 * count(salary) / count(*), 2) AS filled, avg(CASE WHEN active THEN 1.0 ELSE 0 END) AS share, max(length(name)) AS longest FROM employees
SELECT id, CASE WHEN share <= 0.8 THEN 'A' ELSE 'B' END AS class, share FROM (SELECT id, sum(price) OVER (ORDER BY price DESC, id) / sum(price) OVER () AS share FROM orders WHERE price > 0)
SELECT id, CAST(round(1000.00 * qty / sum(qty) OVER (), 2) AS DECIMAL(10,2)) AS part FROM orders WHERE qty > 0
SELECT CAST(date_format(d, 'yyyyMMdd') AS INT) AS key, concat(year(d), '-W', lpad(weekofyear(d), 2, '0')) AS week, dayofweek(d) IN (1, 7) AS weekend, d = last_day(d) AS closing, concat('FY', year(add_months(d, 9))) AS fiscal FROM (SELECT date_add(DATE '2024-12-27', CAST(id AS INT)) AS d FROM range(8))
WITH q AS (SELECT percentile(price, 0.25) AS lo, percentile(price, 0.75) AS hi FROM orders) SELECT id FROM orders, q WHERE price NOT BETWEEN lo - 1.5 * (hi - lo) AND hi + 1.5 * (hi - lo)
SELECT id, concat(substr(email, 1, 1), repeat('*', greatest(instr(email, '@') - 2, 0)), substr(email, instr(email, '@'))) AS hidden, regexp_replace(regexp_replace(s, '\\D', ''), '^(\\d{3})(\\d{3})(\\d{4})$', '($1) $2-$3') AS phone, coalesce(try_cast(replace(num, ',', '') AS DECIMAL(12,2)), 0) AS amount, lower(trim(flag)) IN ('y', 'yes', 'true', '1') AS ok FROM texts
SELECT id, filter(array(if(qty <= 0, 'qty', NULL), if(shipped IS NULL, 'unshipped', NULL)), x -> x IS NOT NULL) AS faults FROM orders
SELECT emp_id, exp(sum(ln(amount))) AS product, max(amount) - min(amount) AS spread, sum(amount * datediff(to_date, from_date)) / sum(datediff(to_date, from_date)) AS weighted FROM salaries GROUP BY emp_id
SELECT emp_id, latest.* FROM (SELECT emp_id, max(named_struct('ts', ts, 'kind', kind)) AS latest FROM events GROUP BY emp_id)
SELECT emp_id, CAST(max(ts) - min(ts) AS STRING) AS span, timestampdiff(MINUTE, min(ts), max(ts)) AS minutes, round(avg(unix_timestamp(ts))) AS middle FROM events GROUP BY emp_id
SELECT emp_id, kind, ts, count(*) AS copies FROM events GROUP BY emp_id, kind, ts HAVING count(1) > 1
SELECT DISTINCT * EXCEPT (id, attrs) FROM events
SELECT 'orders' AS source, count(*) AS n, sum(hash(id, price)) AS checksum FROM orders UNION ALL SELECT 'fx', count(*), bit_xor(xxhash64(*)) FROM fx
SELECT sum(count(*)) FROM orders GROUP BY status
SELECT id FROM orders WHERE sum(qty) > 1
SELECT currency FROM orders JOIN fx ON placed = rate_date
SELECT DISTINCT dept FROM employees ORDER BY age
SELECT attrs, count(*) AS n FROM events GROUP BY attrs
