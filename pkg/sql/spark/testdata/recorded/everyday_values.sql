-- Model-written queries of the kinds that jobs hold: syntax, names, casts, arithmetic, text and dates.
SELECT id, dept FROM employees WHERE dept = "eng" AND name != 'Jo' AND id == id
SELECT id, 'a\tb\nc' AS x, '\%' AS y, "it's \"x\"" AS z FROM employees WHERE id = 1
SELECT id, price * 2BD AS a, qty * 1.5D AS b, qty * 2F AS c, 1e2 AS d, .5 AS e FROM orders
SELECT id FROM employees WHERE ! active
SELECT id, dept FROM employees CLUSTER BY dept
SELECT id, dept FROM employees SORT BY id
SELECT /*+ REBALANCE(dept), REPARTITION_BY_RANGE(3, id) */ id FROM employees
SELECT id, salary * 2 AS twice, twice + 1 AS more FROM employees
SELECT ALL id FROM employees LIMIT ALL
[ordered] SELECT id FROM employees ORDER BY id LIMIT 3 OFFSET 2
TABLE fx
FROM fx SELECT currency, rate
VALUES (1, 'a'), (2, 'b')
SELECT e.* EXCEPT (name, salary) FROM employees e
SELECT id AS `a.b`, name AS `x``y` FROM employees
SELECT X'4869' AS b, CAST(X'4869' AS STRING) AS s
SELECT id, active IS TRUE AS a, active IS NOT FALSE AS b, active IS UNKNOWN AS c FROM employees
SELECT * FROM range(3)
SELECT * FROM range(10, 0, -3) r(n)
FROM orders |> EXTEND qty * price AS total |> SET qty = qty + 1 |> DROP big, ratio |> WHERE total > 10 |> SELECT id, qty, total
FROM orders |> JOIN employees e ON e.id = emp_id |> AGGREGATE sum(price) AS spent GROUP BY e.dept |> ORDER BY spent DESC |> LIMIT 2
SELECT IDENTIFIER('id') FROM IDENTIFIER('employees')
SELECT id FROM employees QUALIFY row_number() OVER (ORDER BY id) = 1
SELECT upper(name), length(name), substr(name, 1, 2), concat(name, dept), trim(name), coalesce(dept, 'x'), nvl(age, 0) FROM employees
SELECT round(salary, 1), salary / 12, age % 2, age > 30, NOT active, age BETWEEN 1 AND 40, dept IN ('eng', 'hr'), name LIKE 'A%' FROM employees
SELECT CASE WHEN age > 30 THEN 'old' ELSE 'young' END, CASE dept WHEN 'eng' THEN 1 END, if(active, 1, 0), name || dept FROM employees
SELECT device.os, attrs['lang'], size(tags), get(tags, 0), to_date(ts), date_format(ts, 'yyyy') FROM events
SELECT min(hired), count(1), count(name), sum(DISTINCT age), avg(salary), count_if(active), sum(age) / count(*) FROM employees
SELECT id, row_number() OVER (ORDER BY id), sum(qty) OVER (PARTITION BY emp_id), lag(qty) OVER (ORDER BY id), rank() OVER (ORDER BY qty DESC) FROM orders
SELECT DATE '2024-01-01', TIMESTAMP '2024-01-01 10:00:00', 1L, 1.5D, -1, array(1), (SELECT max(id) FROM orders)
SELECT id, CAST(price AS DOUBLE) AS a, CAST(price AS FLOAT) AS b, CAST(big AS DOUBLE) AS c, CAST(big AS BIGINT) AS d, CAST(big AS STRING) AS e FROM orders
SELECT id, CAST(weight AS DECIMAL(12,2)) AS a, CAST(ratio AS DECIMAL(10,4)) AS b, CAST(ratio AS DOUBLE) AS c, CAST(price AS DECIMAL) AS d FROM orders
SELECT id, try_cast(num AS DECIMAL(10,2)) AS a, try_cast(num AS BIGINT) AS b, try_cast(num AS FLOAT) AS c, try_cast(raw_date AS TIMESTAMP) AS d, try_cast(stamp AS TIMESTAMP_NTZ) AS e FROM texts
SELECT id, CAST(active AS INT) AS a, CAST(bonus AS BOOLEAN) AS b, CAST(rating AS BOOLEAN) AS c, CAST(active AS DECIMAL(3,1)) AS d FROM employees
SELECT id, CAST(ts AS STRING) AS a, CAST(ts AS DATE) AS b, CAST(attrs AS STRING) AS c, CAST(items AS STRING) AS d, CAST(ts AS DECIMAL(20,3)) AS e, CAST(ts AS INT) AS f FROM events
SELECT id, CAST(device AS STRUCT<a:STRING,b:BIGINT>) AS a, CAST(split('1,2', ',') AS ARRAY<INT>) AS b, CAST(map('a', id) AS MAP<STRING,STRING>) AS c FROM events
SELECT id, CAST(s AS BINARY) AS a, CAST(code AS CHAR(5)) AS b, bigint(code) AS c, decimal(code) AS d, boolean('true') AS e, timestamp(stamp) AS f FROM texts
SELECT id, CAST(weight AS TIMESTAMP) AS a, CAST(placed AS TIMESTAMP) AS b, CAST(NULL AS INT) AS c, typeof(price * qty) AS d FROM orders
SELECT id FROM employees WHERE hired BETWEEN '2019-01-01' AND '2021-12-31' OR hired IN ('2024-02-29', '2000-02-29') OR active = 'false'
SELECT t.id, e.name FROM texts t JOIN employees e ON t.code = e.id
SELECT id, code / 2 AS a, -code AS b, abs(code) AS c, round(code) AS d, code % 4 AS e, coalesce(code, 0) AS f FROM texts
SELECT id, qty / 2 AS a, cents / 100 AS b, pmod(qty, 3) AS c, price % 3 AS d, weight % 2 AS e, qty & 3 AS f, qty | 8 AS g, ~qty AS h FROM orders
SELECT id, try_divide(price, qty) AS a, try_divide(cents, qty) AS b, try_multiply(qty, 1000000000) AS c, try_add(qty, 2147483647) AS d, try_mod(cents, qty) AS e FROM orders
SELECT id, big / 3 AS a, big * big AS b, big / nullif(price, 0) AS c, big - 1 AS d, round(big, 6) AS e, big * 1.5 AS f FROM orders
SELECT id, round(price) AS a, round(price, 1) AS b, round(ratio, 1) AS c, ceil(price) AS d, floor(price) AS e, ceil(price, -1) AS f, round(price, 5) AS g, rint(weight) AS h FROM orders
SELECT id, ln(qty) AS a, log10(price) AS b, log(2, qty) AS c, log2(cents) AS d, cbrt(qty) AS e, power(price, 0.5) AS f, hypot(qty, 3) AS g, degrees(weight) AS h FROM orders
SELECT id, price * qty * (1 - discount) AS net, price * (1 + 0.2) AS gross, round(price * qty * 0.0825, 2) AS tax, -price AS minus, 1 - discount AS keep FROM orders
SELECT id, weight / nullif(qty, 0) AS a, ratio / 2 AS b, ratio * ratio AS c, isnan(sqrt(weight)) AS d, nanvl(sqrt(weight), 0) AS e, 0.1 + 0.2 AS f FROM orders
SELECT id, ltrim(s) AS a, rtrim(s) AS b, trim(s) AS c, btrim(csv, ',a') AS d, trim(TRAILING ',' FROM csv) AS e, reverse(s) AS f, repeat(code, 2) AS g, space(2) || code AS h FROM texts
SELECT id, substring_index(email, '@', 1) AS a, substring_index(email, '.', -2) AS b, substring(s FROM 2 FOR 3) AS c, overlay(s PLACING '**' FROM 2) AS d, ascii(s) AS e, chr(64 + id) AS f FROM texts
SELECT id, startswith(s, 'H') AS a, endswith(email, '.com') AS b, contains(s, ' ') AS c, s LIKE '%\\_%' AS d, s LIKE ALL ('%o%', '%l%') AS e, soundex(s) AS f, initcap(s) AS g FROM texts
SELECT id, format_number(price, 1) AS a, format_number(weight, 2) AS b, format_number(cents, '#,###') AS c, format_string('%,d|%8.2f|%s', cents, weight, price) AS d, hex(qty) AS e, bin(qty) AS f FROM orders
SELECT id, try_to_number(num, '9,999.99') AS a, to_char(id * 1.5, '990.00') AS b, lpad(s, 5, '*') AS c, rpad(s, 20, 'ab') AS d, elt(id % 2 + 1, 'x', 'y') AS e, url_encode(s) AS f FROM texts
SELECT id, split(s, '') AS a, split(email, '\\.') AS b, split(email, '.') AS c, split(csv, '[,|]') AS d, hex(encode(s, 'UTF-8')) AS e, decode(encode(s, 'UTF-8'), 'UTF-8') AS f FROM texts
SELECT id, regexp_replace(dmy, '(\\d+)/(\\d+)/(\\d+)', '$3-$2-$1') AS a, regexp_replace(s, '\\D', '') AS b, regexp_replace(s, '\\W+', '_') AS c, regexp_replace(num, '[$,]', '') AS d, regexp_replace(s, '\\s+$', '') AS e, regexp_replace(email, '(?<=.).(?=[^@]*@)', '*') AS f FROM texts
SELECT id, regexp_extract_all(s, '(\\d+)') AS a, regexp_count(s, 'o') AS b, regexp_substr(s, '[A-Z]\\w+') AS c, regexp_instr(s, '\\d') AS d, s RLIKE '\\bline\\b' AS e, s RLIKE '2$' AS f, regexp_extract(s, '\\d+', 0) AS g FROM texts
SELECT id, weekofyear(hired) AS a, dayofyear(hired) AS b, weekday(hired) AS c, last_day(hired) AS d, next_day(hired, 'Mon') AS e, trunc(hired, 'year') AS f, date_trunc('quarter', hired) AS g, year(hired) * 100 + month(hired) AS h FROM employees
SELECT id, from_unixtime(cents) AS a, from_unixtime(cents / 1000, 'HH:mm') AS b, timestamp_millis(cents) AS c, to_timestamp(cents) AS d, make_date(year(placed), 1, 1) AS e, dateadd(MONTH, 1, placed) AS f FROM orders
SELECT id, from_utc_timestamp(ts, 'America/Los_Angeles') AS a, CAST(floor(unix_timestamp(ts) / 900) * 900 AS TIMESTAMP) AS b, unix_millis(ts) AS c, (CAST(ts AS LONG) - CAST(TIMESTAMP '2024-01-01' AS LONG)) / 3600 AS d FROM events
SELECT id, nullif(dept, 'eng') AS a, nvl(bonus, 0.5) AS b, CASE dept WHEN NULL THEN 0 WHEN 'eng' THEN 1 ELSE 2 END AS c, decode(dept, 'eng', 1, NULL, 0, -1) AS d, equal_null(age, bonus) AS e, active AND age > 30 AS f, active OR NULL AS g FROM employees
SELECT id, coalesce(left_on, '9999-12-31') AS a, if(active, salary, 0) AS b, greatest(salary, bonus) AS c, least(rating, 3) AS d, nvl(nullif(trim(name), ''), 'n/a') AS e, if(age > 30, 1, NULL) AS f FROM employees
SELECT id, hash(name) AS a, hash(name, salary, hired, active, rating) AS b, pmod(hash(id), 8) AS c, abs(xxhash64(dept, grade)) % 10 AS d, sha2(name, 512) AS e, sha2(name, 224) AS f, md5(CAST(id AS STRING)) AS g, sha(name) AS h FROM employees
SELECT id, hash(tags, device, ts) AS a, xxhash64(items) AS b, md5(to_json(struct(*))) AS c, base64(unhex(md5(kind))) AS d FROM events
SELECT id, get_json_object(payload, '$.user.name') AS a, get_json_object(payload, '$.ok') AS b, get_json_object(payload, '$.tags') AS c, get_json_object(payload, '$') AS d, json_object_keys(payload) AS e FROM events
SELECT id, json_tuple(payload, 'amount', 'ok') FROM events
SELECT id, from_json(payload, 'amount DECIMAL(10,2), user STRUCT<id:BIGINT,name:STRING>') AS a, from_json(payload, 'array<struct<sku:string>>') AS b, from_json(payload, 'amount STRING, user STRING') AS c FROM events
SELECT id, to_json(attrs) AS a, to_json(items) AS b, to_json(device) AS c, to_json(tags) AS d, to_json(map('k', scores)) AS e, to_json(device, map('ignoreNullFields', 'false')) AS f FROM events
SELECT id, from_json(payload, schema_of_json('{"ok":true,"amount":1.5}')) AS a FROM events
SELECT id, from_csv(csv, 'a STRING, b STRING') AS a, to_csv(struct(id, s)) AS b FROM texts
SELECT id, try_parse_json(payload):user.name::string AS a, variant_get(try_parse_json(payload), '$.amount', 'double') AS b FROM events
SELECT id, items[0].sku AS a, transform(items, i -> i.qty * 2) AS b, aggregate(items, 0, (t, i) -> t + coalesce(i.qty, 0)) AS c, array_max(items.qty) AS d FROM events WHERE size(items) > 0
SELECT id, CAST(price AS INT) + CAST(num AS INT) FROM orders JOIN texts USING (id)
SELECT id, price % 0 FROM orders
SELECT id, weight / qty FROM orders
SELECT id, CAST(weight * 1000 AS INT) FROM orders
SELECT id, to_date(raw_date, 'yyyy-MM-dd') FROM texts
SELECT id, big * big * big FROM orders
SELECT id, abs(-2147483647 - id) FROM orders WHERE id = 1
SELECT id, split_part(csv, ',', 0) FROM texts
SELECT id, assert_true(qty > 0) FROM orders
SELECT id FROM employees WHERE age
SELECT id, hired > 5 FROM employees
SELECT id, device.model FROM events
SELECT id, name + 1 FROM employees
SELECT id, to_number(num, '999') FROM texts
SELECT id, md5(id) FROM texts
SELECT id, ifnull(tags, '') FROM events
