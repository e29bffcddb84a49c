-- Model-written steps of jobs, and the mistakes that their authors make.
WITH s AS (SELECT *, lag(to_date) OVER (PARTITION BY emp_id ORDER BY from_date) AS before FROM salaries) SELECT emp_id, before AS gap_from, date_sub(from_date, 1) AS gap_to FROM s WHERE from_date > before
SELECT e.id, s.amount FROM employees e LEFT JOIN salaries s ON s.emp_id = e.id AND '2023-01-15' >= s.from_date AND '2023-01-15' < s.to_date
SELECT m.name, count(*) AS reports, concat_ws(', ', sort_array(collect_list(e.name))) AS team, round(avg(e.salary) / m.salary, 3) AS ratio FROM employees e JOIN employees m ON e.manager_id = m.id GROUP BY m.name, m.salary
SELECT dept, round(100 * sum(salary) / sum(sum(salary)) OVER (), 1) AS pct, format_number(sum(salary), 2) AS shown FROM employees GROUP BY dept
SELECT id, CAST(salary / 12 * (day(last_day(hired)) - day(hired) + 1) / day(last_day(hired)) AS DECIMAL(10,2)) AS first_pay FROM employees
SELECT id, CASE WHEN salary <= 50000 THEN salary * 0.2 ELSE 10000 + (salary - 50000) * 0.4 END AS tax, least(greatest(bonus, 0), salary * 0.01) AS capped FROM employees
SELECT id, price - round(price / 1.19, 2) AS vat, CAST(price * 100 AS BIGINT) * qty = cents AS agrees, abs(cents / 100 - price * qty) < 0.005 AS close FROM orders
SELECT emp_id, placed, sum(sum(qty * price)) OVER (PARTITION BY emp_id, year(placed) ORDER BY placed) AS ytd FROM orders GROUP BY emp_id, placed
SELECT date_trunc('week', placed) AS week, count(DISTINCT emp_id) AS buyers, avg(datediff(shipped, placed)) AS days, percentile_approx(price, 0.9) AS p90 FROM orders GROUP BY 1
SELECT kind, lead(kind) OVER (PARTITION BY emp_id ORDER BY ts, id) AS next, (unix_millis(lead(ts) OVER (PARTITION BY emp_id ORDER BY ts, id)) - unix_millis(ts)) / 1000.0 AS seconds FROM events
SELECT to_date(from_utc_timestamp(ts, 'Asia/Tokyo')) AS day, hour(from_utc_timestamp(ts, 'Asia/Tokyo')) DIV 6 AS part, count(*) AS n FROM events GROUP BY ALL
SELECT v.id, i.sku, i.qty * p.cost AS cost FROM (SELECT id, explode_outer(items) AS i FROM events) v LEFT JOIN (VALUES ('A1', 1.25), ('B2', 10)) p(sku, cost) ON i.sku = p.sku
SELECT k, count(v) AS n, max(v) AS top FROM events LATERAL VIEW explode(attrs) a AS k, v GROUP BY k
SELECT a, b, count(*) AS n FROM events LATERAL VIEW explode(tags) x AS a LATERAL VIEW explode(tags) y AS b WHERE a < b GROUP BY a, b
SELECT emp_id, aggregate(sort_array(collect_list(struct(id, qty))), 0, (stock, o) -> greatest(stock + nvl(o.qty, 0), 0)) AS stock FROM orders GROUP BY emp_id
SELECT id, z.tags AS tag, z.scores AS score FROM events LATERAL VIEW explode(arrays_zip(tags, scores)) t AS z
SELECT id, nvl(attrs['plan'], 'free') AS plan, concat(device.os, '/', device.version) AS agent, size(filter(items, i -> i.qty > 0)) AS lines, CAST(nvl(get_json_object(payload, '$.ok'), 'false') AS BOOLEAN) AS ok FROM events
SELECT id, CAST(get_json_object(payload, '$.amount') AS DOUBLE) * 100 AS cents, CAST(get_json_object(payload, '$.user.id') AS INT) AS who FROM events
SELECT lower(trim(email)) AS email, min(id) AS keep, sort_array(collect_list(id)) AS ids FROM texts WHERE email LIKE '%_@_%' GROUP BY lower(trim(email))
SELECT id, get(split(email, '@'), 1) AS domain, regexp_replace(lower(trim(s)), '[^a-z0-9]+', '-') AS slug, translate(lower(s), 'éß', 'es') AS plain, length(s) - length(replace(s, ' ', '')) AS spaces FROM texts
SELECT id, CASE WHEN raw_date RLIKE '^\\d{8}$' THEN to_date(raw_date, 'yyyyMMdd') WHEN raw_date LIKE '%/%' THEN to_date(raw_date, 'yyyy/MM/dd') ELSE try_cast(raw_date AS DATE) END AS d FROM texts
SELECT count(*) - count(try_cast(num AS DOUBLE)) AS bad, sum(try_cast(num AS DOUBLE)) AS total, max(try_cast(num AS DOUBLE)) AS top, min(try_cast(num AS DOUBLE)) AS low FROM texts
SELECT stack(3, 'age', count(age), 'dept', count(dept), 'all', count(*)) AS (name, filled) FROM employees
SELECT id, row_number() OVER (ORDER BY name, id) + (SELECT coalesce(max(id), 0) FROM orders) AS key, sha2(concat_ws('|', coalesce(name, '^'), coalesce(CAST(salary AS STRING), '^'), coalesce(CAST(rating AS STRING), '^')), 256) AS digest FROM employees
(SELECT id, currency FROM employees EXCEPT SELECT emp_id, currency FROM salaries) UNION ALL (SELECT emp_id, currency FROM salaries EXCEPT SELECT id, currency FROM employees)
SELECT emp_id, date_format(m, 'yyyy-MM') AS month, round(amount / 12, 2) AS pay FROM salaries LATERAL VIEW explode(sequence(trunc(from_date, 'MM'), least(to_date, DATE '2024-03-01'), INTERVAL 1 MONTH)) t AS m WHERE from_date >= '2023-07-01'
SELECT id, date_add(placed, pos) AS day FROM orders LATERAL VIEW posexplode(split(space(datediff(shipped, placed)), ' ')) t AS pos, x WHERE id < 5
SELECT id, (rating - min(rating) OVER ()) / (max(rating) OVER () - min(rating) OVER ()) AS scaled, coalesce(age, CAST(avg(age) OVER (PARTITION BY dept) AS INT)) AS age FROM employees
SELECT currency, rate_date, ln(rate / lag(rate) OVER w) AS change, rate / first(rate) OVER w AS index, 1 / rate AS inverse FROM fx WHERE rate > 0 WINDOW w AS (PARTITION BY currency ORDER BY rate_date)
SELECT CASE WHEN grouping(dept) = 1 THEN 'Total' ELSE nvl(dept, '?') END AS label, count(*) AS n FROM employees GROUP BY dept WITH ROLLUP ORDER BY grouping(dept), label
SELECT id, concat(CAST(datediff(shipped, placed) / 7 AS INT), 'w'), CAST(price AS DECIMAL(10,0)), price * -1, coalesce(qty, 0) + 1 FROM orders
SELECT id, get_json_object(payload, '$.ok'), md5(kind), to_json(device), array_contains(tags, 'web'), explode_outer(tags) FROM events
SELECT id, from_json(payload, 'ok BOOLEAN'), items.sku, device.*, scores[0] FROM events WHERE id < 3
SELECT dept, first(name), collect_set(dept), stddev(age), max_by(name, id), approx_count_distinct(age), any_value(dept), median(age) FROM employees WHERE id = 1 GROUP BY dept
SELECT e.id, e.name FROM employees e WHERE e.id IN (SELECT emp_id FROM orders GROUP BY emp_id HAVING count(*) > 1) ORDER BY e.hired
SELECT t.* FROM (SELECT id, name FROM employees ORDER BY salary DESC LIMIT 3) t
SELECT id, to_timestamp(concat(dmy, ' ', lpad(id, 2, '0'), ':30'), 'dd/MM/yyyy HH:mm') AS t, from_unixtime(unix_timestamp(dmy, 'dd/MM/yyyy'), 'yyyy-MM-dd') AS iso, unix_timestamp(stamp) AS s FROM texts WHERE id IN (1, 4, 9)
SELECT id, nullif(regexp_extract(s, '\\((\\d+)\\)', 1), '') AS area, CAST(nullif(regexp_extract(s, '(\\d+)', 1), '') AS INT) AS n FROM texts
SELECT id, CAST(regexp_extract(s, '(\\d+)', 1) AS INT) FROM texts
SELECT id, date_add(placed, datediff(shipped, placed) / 2) FROM orders
SELECT id, date_add(placed, row_number() OVER (ORDER BY id) + cents) FROM orders
SELECT id, substr(name, 1, age / 10) AS a, repeat('*', rating) AS b, lpad(name, cents, '.') AS c FROM employees JOIN (SELECT 12L AS cents)
SELECT id, round(price, qty) FROM orders
SELECT id, if(qty, 1, 0) FROM orders
SELECT id, active + 1 FROM employees
SELECT id, concat(tags, 'x') FROM events
SELECT id, kind FROM events WHERE tags = 'web'
SELECT id FROM events WHERE attrs = map()
SELECT id FROM events ORDER BY attrs
SELECT DISTINCT attrs FROM events
SELECT id, coalesce(shipped, 0) FROM orders
SELECT id, coalesce(qty, 'none') FROM orders
SELECT id, nvl(shipped, '') FROM orders
SELECT id FROM orders WHERE placed = ''
SELECT id FROM orders WHERE status = 1
SELECT id FROM orders WHERE placed = 20240131
SELECT id, CAST(ts AS BOOLEAN) FROM events
SELECT id, CAST(kind AS ARRAY<STRING>) FROM events
SELECT id, CAST(name AS VARCHAR) FROM employees
SELECT id, CAST(price AS DECIMAL(40,2)) FROM orders
SELECT status, count(*) FROM orders GROUP BY 3
SELECT status, count(*) FROM orders GROUP BY 2
SELECT status FROM orders GROUP BY status HAVING qty > 1
SELECT status, count(*) FROM orders GROUP BY status ORDER BY price
SELECT * FROM orders GROUP BY id
SELECT employees.id FROM employees e
SELECT id, (SELECT id, name FROM employees LIMIT 1) FROM orders
SELECT id FROM orders WHERE id IN (SELECT id, name FROM employees)
[other-error: Spark has only a numbered placeholder for a class] SELECT id, lag(qty) OVER () FROM orders
SELECT id, lag(qty, id) OVER (ORDER BY id) FROM orders
[other-error: Spark has only a numbered placeholder for a class] SELECT id, row_number() OVER (ORDER BY id ROWS 1 PRECEDING) FROM orders
SELECT id, sum(qty) OVER (ORDER BY id, qty RANGE 1 PRECEDING) FROM orders
SELECT id, sum(qty) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 1 PRECEDING) FROM orders
SELECT id FROM orders LIMIT -1
SELECT TOP 3 id FROM orders
SELECT id, name, FROM employees
SELECT id, date_format(hired, 'YYYY') FROM employees
SELECT id, regexp_replace(name, '(', '') FROM employees
[other-error: Spark lets a Java exception through, which has no class] SELECT id, split(name, '*') FROM employees
SELECT id FROM texts WHERE s LIKE 'a\\.b'
SELECT id, sha2(name) FROM employees
SELECT id, hash(attrs) FROM events
SELECT id, to_json(kind) FROM events
SELECT sum(CAST(big * 100000000000000 AS DECIMAL(38,10)) ) FROM orders
SELECT id, pmod(cents, qty) FROM orders
SELECT id, CAST(sqrt(qty) AS INT) FROM orders
SELECT id, -grade * 20Y - 1Y FROM employees
