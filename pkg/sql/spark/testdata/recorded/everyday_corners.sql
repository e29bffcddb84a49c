-- Model-written queries in which a job meets the corners of Spark's rules.
SELECT id, name AS `select`, dept `from` FROM employees WHERE `id` <> 1
select id, Upper(Name), CAST(age as string), Count(*) over () from employees
SELECT id, 1 AS one, one + id AS two FROM employees ORDER BY two LIMIT 2
SELECT id, -id AS id2, - -id AS id3, +id AS id4, 5 - -1 AS six, 2 * (id + 1) % 3 AS m FROM employees
SELECT id, 2147483648 AS a, -2147483648 AS b, 9223372036854775808 AS c, 1.0E-2 AS d, 1. AS e, 00.50 AS f FROM fx JOIN employees USING (currency) WHERE id = 1
SELECT id, name RLIKE '^A' OR NOT age > 30 AND active AS x, NOT dept IN ('eng') AS y FROM employees
SELECT id year, name month, age day, dept user, bonus count, hired timestamp, rating order FROM employees
SELECT id, to_date, from_date FROM salaries JOIN employees ON id = emp_id
SELECT * FROM employees TABLESAMPLE (100 PERCENT)
SELECT count(*) AS n FROM employees TABLESAMPLE (3 ROWS)
SELECT * FROM fx AS f(c, d, r) WHERE r > 1
SELECT * FROM (fx) WHERE (rate) > (1)
SELECT * FROM (employees e JOIN orders o ON e.id = o.emp_id) WHERE qty > 100
((SELECT id FROM orders)) LIMIT 1 + 0 * 1
SELECT 'a' 'b', 'it''s', "q""q", '\101', '\x', 'a\0b' = 'ab', '\Z' = chr(26)
SELECT * FROM VALUES 1, 2, 3
SELECT * FROM VALUES (1, array(1), map('a', 1), DATE '2024-01-01'), (2, NULL, NULL, NULL)
SELECT * FROM VALUES (1), ('a')
SELECT id, CAST(price AS NUMERIC(6,1)) AS a, CAST(qty AS INTEGER) AS b, CAST(qty AS SHORT) AS c, CAST(price AS REAL) AS d, CAST(price AS DEC(9)) AS e, CAST(id AS BYTE) AS f FROM orders
SELECT id, name COLLATE UTF8_LCASE = 'JO' AS x FROM employees
SELECT id FROM employees WHERE name NOT ILIKE '%a%' AND name NOT LIKE ANY ('J%', 'G%')
SELECT id FROM employees WHERE dept IS NOT DISTINCT FROM NULL
SELECT trim(BOTH FROM s), trim(LEADING FROM s), position('a' IN s), substring(s FROM 2), extract(YEAR FROM stamp), try_cast(num AS INT), code::int FROM texts
SELECT count(*) FILTER (WHERE active), first(id) IGNORE NULLS, count(DISTINCT dept, age), max(id) - min(id), round(avg(age), 1), count(NULL), sum(1) FROM employees
SELECT age <> 1, age != 1, age <=> 1, age IS NOT NULL, dept NOT IN ('a'), name NOT LIKE 'a', age NOT BETWEEN 1 AND 2, age DIV 2, age & 1, name RLIKE 'a', active AND true, name ILIKE 'a' FROM employees
SELECT ifnull(age, 0), nullif(age, 1), nvl2(age, 1, 2), greatest(age, 1), isnull(age), left(name, 1), lpad(name, 3), split(name, ' '), regexp_replace(name, 'a', 'b'), round(rating), floor(rating), pow(age, 2), ceiling(rating), lcase(name) FROM employees
SELECT datediff(left_on, hired), hired + INTERVAL 1 DAY, hired + 1, add_months(hired, 1), months_between(left_on, hired), trunc(hired, 'MM'), unix_timestamp(hired), date(hired), string(age), hired - INTERVAL 1 MONTH FROM employees
SELECT id, CAST(price * 100 AS INT) AS a, CAST(weight * 100 AS INT) AS b, CAST(ratio * 10 AS INT) AS c, CAST(big AS DECIMAL(20,2)) AS d, CAST(big AS FLOAT) AS e, CAST(cents AS DOUBLE) || '' AS f, CAST(cents AS FLOAT) AS g FROM orders WHERE id <> 6
SELECT id, CAST(discount AS STRING) AS a, CAST(big / 1000000 AS STRING) AS b, concat(big) AS c, CAST(price * 0 AS STRING) AS d, CAST(qty / 3 AS STRING) AS e, CAST(cents / 1 AS STRING) AS f, CAST(-weight AS STRING) AS g FROM orders
SELECT id, try_cast(num AS TINYINT) AS a, try_cast(num AS DECIMAL(3,0)) AS b, try_cast(num AS BOOLEAN) AS c, try_cast(dmy AS DATE) AS d, try_cast(num AS DATE) AS e, try_cast(num AS TIMESTAMP) AS f, try_cast(split(csv, ',') AS ARRAY<INT>) AS g FROM texts
SELECT id, code = '42' AS a, code < '5' AS b, code = 42.0 AS c, code IN (7, 42) AS d, code BETWEEN 5 AND 50 AS e, code + 0.5D AS g, code DIV 2 AS h FROM texts
SELECT id, CASE WHEN id < 5 THEN code ELSE 0 END AS a, if(id < 5, id, code) AS b, nvl(code, 1.5) AS c, nullif(code, 42) AS d, array(id, code) AS e FROM texts
SELECT id, greatest(code, 10) FROM texts
SELECT id, stamp > DATE '2024-02-29' AS a, stamp >= TIMESTAMP '2024-02-29 12:00:00' AS b, datediff(stamp, '2024-01-01') AS c, date_add(stamp, 1) AS d, hour(stamp) AS e, date_trunc('hour', stamp) AS f, last_day(stamp) AS g, stamp + INTERVAL 1 HOUR AS h, months_between(stamp, '2024-01-31') AS i FROM texts
SELECT id, placed = '2024-02-29 10:00:00' AS a, placed < '2024-2' AS b, placed LIKE '2024-02%' AS c, qty LIKE '1%' AS d, placed || '' AS e, upper(true) AS f, replace(price, '.', ',') AS g, split(placed, '-') AS h, trim(weight) AS i FROM orders
SELECT id, price / 0.3 AS a, 1 / 3 * price AS b, price * 1e0 AS c, price + 1L AS d, price * cents AS e, discount * discount * discount * price AS f, (price + 0.005) % 0.01 AS g, qty / 2.0 AS h, qty * 0.1 AS i FROM orders
SELECT id, round(qty / 3, 2) AS a, round(cents / 100.0, 1) AS b, round(qty, 1) AS c, round(qty, -1) AS d, bround(qty * 5, -1) AS e, round(weight, -1) AS f, round(discount * 100) AS g, ceil(qty / 4) AS h, floor(ratio) AS i, ceil(big) AS j, round(big) AS k FROM orders
SELECT id, signum(price) AS a, negative(qty) AS b, pmod(price, 3) AS c, pmod(weight, 2) AS d, factorial(id) AS e, log1p(discount) AS f, sin(radians(qty)) AS g, atan2(qty, weight) AS h, pi() * e() AS i, bit_count(qty) AS j, qty >> 1 AS k, shiftrightunsigned(qty, 28) AS l FROM orders
SELECT id, substr(s, 2, -1) AS a, substr(s, 100) AS b, substr(s, -100, 95) AS c, right(s, 0) AS d, lpad(s, 0) AS e, lpad(code, 2, '0') AS f, rpad(s, 8, '') AS g, instr(s, '') AS h, replace(s, '', 'x') AS i, repeat(s, -1) AS j, concat() AS k, concat_ws(NULL, s) AS l FROM texts
SELECT id, trim('x' FROM s) AS a, ltrim('0', code) AS b, rtrim(', ', csv) AS c, btrim(s) AS d, len(s) AS e, ucase(s) AS f, char(id + 200) AS g, luhn_check(code) AS i, to_binary(code, 'utf-8') AS j, url_decode('a%20b+c') AS k, quote(s) AS l FROM texts
SELECT id, format_string('%s|%10s|%-6s|%x|%e|%b|%%|%+d|%08.3f', name, dept, age, bonus, rating, active, id, rating) AS a, format_number(salary, 0) AS b, to_char(salary, '$999,999.00') AS c, to_char(hired, 'yyyy/MM') AS d, format_string('%s', salary) AS e FROM employees
SELECT id, regexp_replace(s, '(?i)(o)(\\w)', '$2$1') AS a, regexp_replace(s, '[^\\x00-\\x7F]', '?') AS b, regexp_replace(s, '^\\s+|\\s+$', '') AS c, regexp_replace(s, '[\\r\\n\\t]', ' ') AS d, regexp_replace(s, '\\\\', '/') AS e, regexp_replace(s, '.', '\\$') AS f, regexp_replace(s, '([a-z])([A-Z])', '$1_$2') AS g, regexp_replace(num, '(\\d)(?=(\\d{3})+$)', '$1,') AS h, regexp_replace(s, '(.)\\1+', '$1') AS i FROM texts
SELECT id, regexp_extract(email, '^(?<user>[^@]+)@', 1) AS a, regexp_extract(s, '(x)?(o)', 1) AS b, regexp_extract(s, '(.*?)-', 1) AS c, regexp_extract(s, '(\\S+)\\s*$', 1) AS d, regexp_extract_all(csv, '[^,]*', 0) AS e, s RLIKE '\d' AS f, s RLIKE '^[[:alpha:]]' AS g, s RLIKE '(?s)here.line' AS h, s RLIKE '\\Qa.b\\E' AS i, s RLIKE '\\d++' AS j, email RLIKE '^(?!ada).*\\.com$' AS k, s RLIKE csv AS l FROM texts
SELECT id, date_format(ts, 'yyyy-MM-dd HH:00') AS a, date_format(ts, 'MMM d, yyyy') AS b, concat(year(ts), '-Q', quarter(ts)) AS c, date_sub(to_date(ts), dayofweek(ts) - 1) AS d, ts::date + 1 AS e, to_date(date_trunc('week', ts)) AS f, unix_timestamp(ts) % 86400 AS g, ts BETWEEN '2024-01-01' AND '2024-01-31' AS h, date_add(last_day(add_months(ts, -1)), 1) AS i FROM events
SELECT id, shipped - placed AS took FROM orders WHERE id = 0
SELECT id, floor(datediff('2025-01-01', hired) / 365.25) AS a, int(months_between('2025-01-01', hired) / 12) AS b, extract(DAY FROM left_on - hired) AS c, hired + make_interval(0, grade) AS d, date_add(hired, grade) AS e, to_date(string(year(hired) * 10000 + 101), 'yyyyMMdd') AS f FROM employees
SELECT id, array(age, bonus) < array(40, 0) AS a, struct(dept, age) = struct('eng', 34) AS b, (age, bonus) > (34, 0) AS c, array(age) = array(NULL) AS d, (dept, age) IN (('eng', int(NULL))) AS e, NULL IN (age) AS f, NULL = NULL AS g, coalesce(NULL, NULL) AS h FROM employees
SELECT id, CASE WHEN qty <> 0 THEN price / qty END AS a, if(qty = 0, 0, cents DIV qty) AS b, qty <> 0 AND cents / qty > 1 AS c, qty = 0 OR cents % qty = 0 AS d, coalesce(id, 1 / 0) AS e, CASE WHEN id > 100 THEN CAST('x' AS INT) END AS f FROM orders
SELECT id FROM orders WHERE qty <> 0 AND cents / qty > 100
SELECT id, n FROM (SELECT id, CAST(num AS INT) AS n FROM texts WHERE num RLIKE '^[0-9]{1,5}$') WHERE n > 1
SELECT t.id FROM (SELECT id, CAST(num AS INT) AS n FROM texts WHERE id IN (1, 2)) t JOIN employees e ON e.id = t.n
SELECT id FROM (SELECT id, cents / qty AS unit FROM orders)
SELECT count(*) AS n FROM (SELECT CAST(num AS INT) FROM texts)
SELECT id, tags[1] AS x FROM events WHERE size(tags) > 1 AND tags[1] IS NOT NULL
SELECT sum(price) AS a, avg(price) AS b, min(qty) AS c, collect_list(id) AS d, stddev(qty) AS e, bool_or(qty > 0) AS f FROM orders WHERE false
SELECT status, count(*) AS n FROM orders WHERE false GROUP BY status
SELECT 'x' AS k, count(*) AS n FROM orders GROUP BY 1
SELECT qty > 0 AS positive, CASE WHEN qty > 0 THEN 'in' ELSE 'out' END AS way, sum(price) AS total FROM orders GROUP BY qty > 0
SELECT upper(status) || '!' AS s, count(*) AS n FROM orders GROUP BY upper(status) HAVING upper(status) <> 'VOID' AND sum(qty) IS NOT NULL
SELECT sum(qty) AS qty FROM orders GROUP BY status HAVING qty > 3
SELECT status, sum(qty) AS qty FROM orders GROUP BY status HAVING sum(qty) > 3
SELECT currency, sum(price) AS total, total / count(*) AS mean FROM orders GROUP BY currency
SELECT currency, status, sum(qty) AS n FROM orders GROUP BY currency, ROLLUP (status)
SELECT year(placed) AS y, month(placed) AS m, count(DISTINCT emp_id) AS n, grouping(month(placed)) AS g FROM orders GROUP BY ROLLUP (year(placed), month(placed))
SELECT currency, max(currency) AS top, count(currency) AS n FROM orders GROUP BY ROLLUP (currency)
SELECT weight * 0 AS z, count(*) AS n FROM orders GROUP BY 1
SELECT min(tags) AS a, max(scores) AS b, min(device) AS c, count(DISTINCT device) AS d, count(DISTINCT tags) AS e, count(attrs) AS f, min(ts) AS g FROM events
SELECT avg(placed) FROM orders
SELECT avg(ts) AS a FROM events
SELECT sum(price * discount) AS a, avg(price / 3) AS b, sum(big) / sum(price) AS c, avg(price) * 100 AS d, sum(qty) / count(qty) AS e, avg(ratio) AS f, stddev(price) AS g, round(variance(discount), 6) AS h FROM orders
SELECT histogram_numeric(age, 3) AS h FROM employees
SELECT DISTINCT dept, count(*) OVER (PARTITION BY dept) AS n FROM employees
SELECT id, sum(qty) OVER (w ROWS 1 PRECEDING) AS a FROM orders WINDOW w AS (ORDER BY id)
SELECT id, sum(price) OVER (ORDER BY price DESC RANGE BETWEEN 10 PRECEDING AND CURRENT ROW) AS a, avg(weight) OVER (ORDER BY qty NULLS LAST RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS b, count(*) OVER (ORDER BY placed RANGE BETWEEN INTERVAL 1 MONTH PRECEDING AND CURRENT ROW) AS c FROM orders
SELECT id, lag(tags) OVER (ORDER BY id) AS a, lead(device) OVER (ORDER BY id).os AS b, first(attrs) OVER (PARTITION BY emp_id ORDER BY id) AS c, ts - lag(ts) OVER (ORDER BY id) > INTERVAL 30 MINUTES AS d, lag(kind, 1, kind) OVER (ORDER BY id) AS e, lag(id, 0) OVER (ORDER BY id) AS f FROM events
SELECT id, row_number() OVER (ORDER BY id) - row_number() OVER (PARTITION BY status ORDER BY id) AS a, max(struct(placed, id)) OVER (PARTITION BY emp_id).id AS b, rank() OVER (PARTITION BY 1 ORDER BY (SELECT 1), id) AS c, ntile(100) OVER (ORDER BY id) AS d FROM orders
[other-error: Spark has only a numbered placeholder for a class] SELECT id, sum(qty) FILTER (WHERE qty > 0) OVER (ORDER BY id) AS a FROM orders
SELECT id, sum(qty - lag(qty) OVER (ORDER BY id)) OVER (ORDER BY id) AS a FROM orders
[ordered] SELECT id FROM orders ORDER BY rank() OVER (ORDER BY price), id
SELECT status, rank() OVER (ORDER BY count(*) DESC) AS r FROM orders GROUP BY status HAVING count(*) > 1
SELECT o.*, e.name FROM orders o LEFT JOIN employees e USING (id, currency)
SELECT * FROM (SELECT emp_id, currency FROM orders) NATURAL FULL JOIN (SELECT currency, rate FROM fx)
SELECT id, o.qty, t.code FROM employees JOIN orders o USING (id) FULL JOIN texts t USING (id)
SELECT * FROM (SELECT id, qty FROM orders) JOIN (SELECT id, kind FROM events) USING (id)
SELECT * FROM (SELECT id, qty FROM orders) FULL JOIN (SELECT id, kind FROM events) USING (id)
SELECT e.id, count(o.id) AS n, coalesce(sum(o.price), 0) AS total FROM employees e LEFT OUTER JOIN orders o ON o.emp_id = e.id GROUP BY e.id
SELECT a.id, b.id AS other FROM events a JOIN events b ON a.device = b.device AND a.id < b.id
SELECT a.id, b.id AS other FROM events a LEFT JOIN events b ON arrays_overlap(a.tags, b.tags) AND b.ts BETWEEN a.ts + INTERVAL 1 SECOND AND a.ts + INTERVAL 1 HOUR
SELECT e.id, s.amount FROM employees e LEFT JOIN salaries s ON s.emp_id = e.id AND s.from_date = (SELECT max(from_date) FROM salaries x WHERE x.emp_id = e.id)
SELECT e.id, o.id AS oid FROM employees e LEFT JOIN orders o ON o.emp_id = e.id AND o.currency IN (SELECT currency FROM fx WHERE rate > 1)
SELECT e.id, x.n FROM employees e LEFT JOIN (SELECT emp_id, 1 AS n FROM orders) x ON x.emp_id = e.id CROSS JOIN (SELECT 1) y
SELECT id, t.tag FROM events LEFT JOIN LATERAL explode(tags) t(tag) ON tag <> 'web'
SELECT id, total FROM orders, LATERAL (SELECT qty * price AS total)
SELECT id FROM employees e WHERE dept = 'hr' OR id NOT IN (SELECT manager_id FROM employees m WHERE m.dept = e.dept)
SELECT dept, (SELECT count(*) FROM employees x WHERE x.dept = e.dept) AS n FROM employees e GROUP BY dept
SELECT sum((SELECT max(rate) FROM fx f WHERE f.currency = o.currency) * price) AS total FROM orders o
SELECT id, id NOT IN (SELECT emp_id FROM orders) AS a, emp_id IN (SELECT id FROM employees) AS b FROM events
SELECT id FROM texts WHERE code IN (SELECT id FROM employees)
SELECT id FROM orders WHERE price > ALL (SELECT age FROM employees)
SELECT id FROM employees WHERE array_contains((SELECT collect_set(emp_id) FROM orders), id)
[refused: the names of two CTEs differ only in case] WITH a AS (SELECT 1 AS x), A AS (SELECT 2 AS x) SELECT * FROM a
WITH a AS (SELECT 1 AS x) SELECT (WITH a AS (SELECT 2 AS x) SELECT x FROM a) AS y, x FROM a
WITH RECURSIVE d(day) AS (VALUES (DATE '2024-01-30') UNION ALL SELECT date_add(day, 1) FROM d WHERE day < '2024-02-02') SELECT * FROM d
SELECT id, hired FROM employees UNION ALL SELECT id, stamp FROM texts
SELECT id, active FROM employees UNION ALL SELECT id, qty FROM orders
SELECT ratio FROM orders UNION SELECT cents FROM orders
SELECT big FROM orders UNION SELECT CAST(cents AS DECIMAL(38,0)) FROM orders
SELECT device FROM events UNION SELECT named_struct('os', 'x', 'version', 1L)
SELECT device FROM events UNION ALL SELECT named_struct('a', 'x', 'b', 1)
SELECT qty FROM orders EXCEPT SELECT price FROM orders
SELECT * FROM (SELECT status, currency, price FROM orders) PIVOT (sum(price) / count(*) AS mean, count(DISTINCT price) AS n FOR status IN ('paid' p, 'none'))
SELECT * FROM (SELECT currency, rate_date, rate FROM fx) PIVOT (max(rate) FOR rate_date IN ('2023-12-31', DATE '2024-01-31'))
SELECT * FROM (SELECT dept, active, name FROM employees) PIVOT (size(collect_list(name)) FOR active IN (true, false))
SELECT * FROM (SELECT dept, active, age FROM employees) PIVOT (count(age) FOR active IN (true, false)) WHERE dept IS NOT NULL
SELECT * FROM (SELECT status, qty FROM orders) PIVOT (coalesce(sum(qty), 0) FOR status IN ('paid', 'none'))
SELECT id, k, v FROM employees UNPIVOT (v FOR k IN (name, age))
SELECT id, get_json_object(payload, '$.items[0]') AS a, get_json_object(payload, '$.items[*]') AS b, get_json_object(payload, '$[*].sku') AS c, get_json_object(payload, '$.user.*') AS d, get_json_object(payload, 'amount') AS e, get_json_object(payload, concat('$.', 'ok')) AS f, get_json_object(payload, '$..id') AS g FROM events
SELECT id, from_json(payload, 'amount INT, ok STRING, tags STRING, user MAP<STRING,STRING>') AS a, from_json(payload, 'Amount LONG') AS b, from_json(payload, 'a INT') IS NULL AS c, from_json(get_json_object(payload, '$.tags'), 'array<string>') AS d, from_json(payload, 'amount FLOAT, _corrupt_record STRING') AS e FROM events
[other-error: the JSON reader does not say why a document does not fit] SELECT id, from_json(payload, 'amount DOUBLE', map('mode', 'FAILFAST')) FROM events
SELECT id, to_json(struct(*)) AS a FROM orders
SELECT id, to_json(struct(s, CAST(s AS BINARY) AS b, array(NULL, 1) AS n, map('k', NULL) AS m)) AS a, to_json(struct(timestamp(stamp) AS t), map('timestampFormat', 'dd.MM.yyyy')) AS b FROM texts
SELECT id, to_json(try_parse_json(payload)) AS a, schema_of_variant(try_parse_json(payload)) AS b, is_variant_null(try_variant_get(try_parse_json(payload), '$.user')) AS c FROM events
SELECT id, CAST(try_parse_json(payload) AS STRING) AS a FROM events
SELECT id, md5(concat_ws('||', *)) AS a FROM orders
SELECT id, hash(*) AS a, xxhash64(*) AS b, sha2(CAST(struct(*) AS STRING), 384) AS c, hex(crc32(status)) AS d FROM orders
SELECT code + code FROM texts
SELECT id, id IN (SELECT emp_id FROM orders) AS a, NOT (id IN (SELECT emp_id FROM orders)) AS b, (emp_id IN (SELECT id FROM employees)) IS NULL AS c, emp_id NOT IN (SELECT id FROM employees) AS d, emp_id IN (SELECT id FROM employees) AS e FROM events
SELECT id FROM events WHERE (id IN (SELECT emp_id FROM orders)) IS NULL
SELECT id FROM events WHERE NOT (id IN (SELECT emp_id FROM orders) OR id = 3)
SELECT id, CASE WHEN NOT id IN (SELECT emp_id FROM orders) THEN 'none' ELSE 'some' END AS a, coalesce(id IN (SELECT emp_id FROM orders), true) AS b FROM events
SELECT sum(ts) AS a FROM events
