[refused: Spark lets a Java exception through, which has no class] SELECT id, format_string('%.1f', price) AS x FROM orders
[refused: Spark lets a Java exception through, which has no class] SELECT id, format_string('%.1f', price) AS x FROM orders WHERE price IS NOT NULL
[refused: Spark lets a Java exception through, which has no class] SELECT id, format_string('%d', price) AS x FROM orders
SELECT id, format_string('%s|%s|%b|%x|%5s|%.3s|%%|%2$s', placed, ratio, status, qty, qty, status) AS x FROM orders
SELECT id, format_string('%+d %(d %,d %08.2f', qty, qty, cents, weight) AS x FROM orders
SELECT id, printf('%s %s', ts, kind) AS x FROM events
SELECT id, to_number(num, '9,999.99') AS x FROM texts WHERE id = 9
SELECT id, try_to_number(num, 'S99.9') AS a, try_to_number(num, '999') AS b, try_to_number(code, '000') AS c FROM texts
SELECT id, to_char(placed, 'yyyy/MM') AS a, to_varchar(qty, '990MI') AS b, to_char(discount, '0.99') AS c, to_char(price, '$9999.99PR') AS d FROM orders
SELECT id, s LIKE '%\\%' AS a FROM texts
SELECT id, s LIKE '%\\\\%' AS a, s LIKE '%\_%' AS b, s LIKE '_%_' AS c, s ILIKE '%école' AS d, s ILIKE '%STRASSE%' AS e, s LIKE concat('%', code, '%') AS f, s LIKE '%/%%' ESCAPE '/' AS g, s NOT LIKE ALL ('%a%', NULL) AS h FROM texts
SELECT id, s LIKE 'a\\.b%' AS a FROM texts
SELECT id, regexp_replace(s, 'o', '$') AS x FROM texts
SELECT id, regexp_replace(s, '(o)', '$10') AS a, regexp_replace(s, '(o)', '\\1') AS b, regexp_replace(s, 'o', code) AS d, regexp_replace(s, '(?m)^', '#') AS e, regexp_replace(s, '\\s+$', '') AS f, regexp_replace(s, '\\h', '_') AS g, regexp_replace(s, '[^\\x00-\\x7F]', '?') AS h, regexp_replace(s, '', '-') AS i FROM texts WHERE id <> 10
SELECT id, regexp_replace(s, '\\p{Punct}+', '') AS a, regexp_replace(s, '\\p{IsHan}', '*') AS b, regexp_replace(s, '\\Qa.b\\E', '') AS c, regexp_replace(s, '\\w++\\d', '') AS d, regexp_replace(s, '\\B', '.') AS f, regexp_replace(s, '.*', 'x') AS g, regexp_replace(s, '\\R|\\z', '/') AS h FROM texts WHERE id <> 10
SELECT id, regexp_replace(CAST(cents AS STRING), '(\\d)(?=(\\d{3})+$)', '$1,') AS a, regexp_extract(price, '\\.(\\d+)') AS b, placed RLIKE '-02-' AS c, qty LIKE '1%' AS d FROM orders
SELECT id, regexp_extract(s, '[', 0) AS x FROM texts
SELECT id, regexp_extract(s, 'zzz') AS x FROM texts
SELECT id, regexp_extract(s, '\\d+') AS x FROM texts WHERE id = 1
SELECT id, s RLIKE csv AS a, replace(s, '', 'x') AS b, translate(s, 'aab', 'xy') AS c, locate('', s, 3) AS d, instr(s, '') AS e, locate('o', s, 0) AS f, substring_index(s, '', 1) AS g, split_part(s, '', 1) AS h, lpad(s, 20, '') AS i, lpad(s, -1, 'x') AS j FROM texts
SELECT id, initcap(email) AS a, initcap(s) AS b, lower(upper(s)) AS c, trim(s) = s AS d, rtrim(s) AS e, quote(s) AS f, url_encode(s) AS g, base64(repeat(s, 8)) AS h, length(encode(s, 'UTF-16')) AS i, luhn_check(code) AS j FROM texts
SELECT id, str_to_map(csv, ',', '=') AS x FROM texts WHERE id IN (1, 3, 6, 8, 9)
SELECT id, str_to_map(csv) AS x FROM texts
SELECT id, from_csv(csv, 'a STRING, b INT, c STRING') AS a, to_csv(struct(id, s, csv)) AS b FROM texts
SELECT id, parse_url(concat('http://', email, '/a'), 'HOST') AS x FROM texts
SELECT id, try_parse_url(concat('http://', email, '/a?x=1#f'), 'HOST') AS a, try_parse_url(concat('http://', email, '/a'), 'USERINFO') AS b, try_url_decode(s) AS c FROM texts
SELECT id, conv(code, 10, 2) AS a, conv(num, 10, -16) AS b, unhex(code) IS NULL AS c, CAST(unbase64(base64(s)) AS STRING) AS d, chr(id * 30) AS e FROM texts
SELECT id, date_add(hired, age / 2) AS x FROM employees
SELECT id, date_add(placed, cents) AS x FROM orders WHERE id = 1
SELECT id,  add_months(placed, 1.9) AS c, substr(status, 1.9, '2') AS d, repeat(status, 2L) AS e, left(status, price) AS f FROM orders
SELECT id, ts + 1 AS x FROM events
SELECT id, ts - 1 AS x FROM events
SELECT id, CAST(ts - TIMESTAMP '2024-01-01' AS STRING) AS a, CAST(ts - DATE '2024-01-01' AS BIGINT) AS b, extract(HOUR FROM ts - TIMESTAMP '2024-01-01') AS c, extract(SECOND FROM ts - TIMESTAMP '2024-01-01') AS d FROM events
SELECT id, stamp + INTERVAL 1 DAY AS x FROM texts
SELECT id, stamp - INTERVAL 1 HOUR AS a, stamp + INTERVAL '1 day 2 hours' AS b FROM texts
SELECT id, stamp + INTERVAL 1 MONTH AS x FROM texts
[other-error: Spark has only a numbered placeholder for a class] SELECT id, hired + INTERVAL '1 month 2 days' AS x FROM employees
[other-error: Spark has only a numbered placeholder for a class] SELECT id, hired + INTERVAL 1 MONTH 2 DAYS AS x FROM employees
SELECT id, hired + INTERVAL 2 WEEKS AS a, hired - INTERVAL '1' YEAR AS b, hired + INTERVAL 24 HOURS AS c, hired + INTERVAL -1 DAY AS d, hired + make_dt_interval(1) AS e, hired + make_ym_interval(0, age) AS f, hired + INTERVAL 1 DAY * 1.5 AS g, hired + CAST(age AS INTERVAL DAY) AS h FROM employees
SELECT id, hired + INTERVAL age DAY AS x FROM employees
SELECT id, hired + INTERVAL 1 QUARTER AS x FROM employees
SELECT id, extract(EPOCH FROM ts) AS x FROM events
SELECT id, extract(DOY FROM ts) AS a, extract(DAYOFWEEK_ISO FROM ts) AS b, date_part('mins', ts) AS c, datepart('yr', ts) AS d, extract(SECOND FROM CAST(ts AS DATE)) AS e FROM events
SELECT id, trunc(ts, 'DD') AS a, trunc(ts, 'yy') AS b, date_trunc('Week', ts) AS c, date_trunc('decade', ts) AS d, date_trunc(kind, ts) AS e FROM events
SELECT id, trunc(price, 1) AS x FROM orders
SELECT id, next_day(hired, 'xx') AS x FROM employees
SELECT id, from_unixtime(cents) AS a, from_unixtime(cents / 1000, 'HH:mm') AS b, from_unixtime(price) AS c, to_timestamp(cents) AS d, to_timestamp(price) AS e, timestamp_millis(cents) AS f, CAST(weight AS TIMESTAMP) AS g, date_from_unix_date(qty) AS h FROM orders
SELECT id, to_date(qty) AS x FROM orders
SELECT id, unix_timestamp(stamp) AS x FROM texts WHERE id IN (1, 9, 10)
SELECT id, unix_timestamp(stamp) AS x FROM texts
SELECT id, try_to_timestamp(stamp, "yyyy-MM-dd'T'HH:mm:ssX") AS a FROM texts WHERE id <> 5
SELECT id, try_to_timestamp(stamp, "yyyy-MM-dd['T'][ ][HH:mm[:ss][.SSSSSS][XXX]]") AS a FROM texts
SELECT id, try_to_timestamp(stamp, 'yyyy-MM-dd hh:mm:ss') AS a, try_to_timestamp(stamp, 'yyyy-MM-dd HH:mm') AS b FROM texts
SELECT id, to_date(dmy, 'dd/mm/yyyy') AS a, to_date(substr(dmy, 4), 'MM/yyyy') AS b, to_date(substr(dmy, 1, 2), 'dd') AS c FROM texts
SELECT id, to_date(dmy, 'DD/MM/yyyy') AS x FROM texts
SELECT id, to_date(upper(date_format(hired, 'dd-MMM-yyyy')), 'dd-MMM-yyyy') AS a, to_date(date_format(hired, 'MMMM d, yyyy'), 'MMMM d, yyyy') AS b, to_date(date_format(hired, 'yyyyDDD'), 'yyyyDDD') AS c, to_date(date_format(hired, 'yyMMdd'), 'yyMMdd') AS d FROM employees
SELECT id, to_date(date_format(hired, 'EEE dd MMM yyyy'), 'EEE dd MMM yyyy') AS x FROM employees
SELECT id, date_format(hired, 'u') AS x FROM employees
SELECT id, date_format(hired, '%Y-%m-%d') AS x FROM employees
SELECT id, date_format(hired, '%y-%m-%d') AS a, date_format(hired, 'yyyy年M月') AS b, date_format(hired, "yyyy-'Q'Q") AS c, date_format(hired, 'LLL') AS d FROM employees
SELECT emp_id, months_between(to_date, from_date, false) AS a, add_months(to_date, 11) AS b, unix_timestamp(to_date) AS c, timestampdiff(MONTH, from_date, to_date) AS d, timestampadd(QUARTER, -1, from_date) AS e, timestampdiff(WEEK, to_date, from_date) AS f, year(to_date + 365) AS g, CAST(add_months(to_date, 12) AS STRING) AS h, date_format(to_date + 400, 'yyyy-MM-dd') AS i FROM salaries
SELECT id, from_utc_timestamp(ts, 'Mars/Olympus') AS x FROM events
SELECT id, from_utc_timestamp(ts, 'EST') AS a, from_utc_timestamp(ts, 'GMT+8') AS b, from_utc_timestamp(ts, 'CET') AS c, to_utc_timestamp(ts, 'IST') AS d, from_utc_timestamp(ts, 'Etc/GMT+5') AS e, from_utc_timestamp(ts, if(id < 5, 'Asia/Kathmandu', 'America/Sao_Paulo')) AS f FROM events
SELECT id, to_utc_timestamp(stamp, 'America/New_York') AS a, from_utc_timestamp(stamp, 'Australia/Lord_Howe') AS b, to_timestamp_ntz(stamp) AS c, convert_timezone('America/New_York', 'Europe/London', stamp) AS d FROM texts
SELECT id, sequence(qty, 1) AS x FROM orders WHERE qty < 20
[other-error: Spark lets a Java exception through, which has no class] SELECT id, sequence(1, qty, 2) AS x FROM orders WHERE qty < 20
SELECT id, sequence(placed, shipped) AS a, size(filter(sequence(placed, shipped), d -> dayofweek(d) NOT IN (1, 7))) AS b FROM orders
SELECT id, slice(tags, 0, 1) AS x FROM events
SELECT id, slice(tags, -2, 5) AS a, slice(scores, 3, 0) AS b, array_repeat(kind, int(id) - 9) AS c, concat(tags, array(NULL)) AS g, tags || array(kind) AS h FROM events
SELECT id, array_contains(scores, '7') AS x FROM events
SELECT id, concat(tags, scores) AS x FROM events
SELECT id, arrays_zip(tags, items.sku, sort_array(scores)) AS a, struct(device.os, attrs['lang'], attrs.plan, items.sku, CAST(id AS INT), tags) AS b FROM events
SELECT id, map(kind, id) AS x FROM events
SELECT id, map_from_arrays(tags, scores) AS x FROM events WHERE id IN (2, 4, 5)
SELECT id, map_concat(attrs, map('lang', 'x')) AS x FROM events
SELECT id, map(1, 'a', 2.5, 'b')[id] AS a, map('1', 'a')[CAST(id AS STRING)] AS b, element_at(map(1L, 'x'), id) AS c, map(DATE '2024-01-31', 1)[CAST(ts AS DATE)] AS d FROM events
SELECT id, attrs[1] AS x FROM events
SELECT id, tags[-1] AS x FROM events WHERE id = 1
SELECT id, tags[id - 1] AS a FROM events WHERE id = 1
SELECT id, attrs = map() AS x FROM events
SELECT id, device = named_struct('a', 'ios', 'b', 17) AS a, device = ('ios', 17) AS b, device IN (struct('linux', 6)) AS c, device < struct('ios', 17) AS d, scores > array(5, 5) AS e, greatest(scores, array(5)) AS f, coalesce(device, named_struct('os', '?', 'version', 0L)) AS g FROM events
SELECT id, coalesce(tags, array()) AS a, coalesce(attrs, map()) AS b, if(id > 5, scores, array(0.5)) AS c, nullif(tags, array()) AS d, CAST(attrs AS MAP<STRING,STRING>) AS e, try_cast(tags AS ARRAY<INT>) AS f FROM events
SELECT id, json_tuple(payload, 'user', 'amount', 'a.b', 'note') FROM events
SELECT id, from_json(payload, 'amount INT, ok STRING, tags STRING, user MAP<STRING,STRING>') AS a, from_json(payload, 'AMOUNT FLOAT, _corrupt_record STRING') AS b, from_json(payload, 'MAP<STRING,INT>') AS c, from_json(payload, 'sku STRING') AS d, from_json(payload, 'user STRUCT<id:BIGINT>, amount TIMESTAMP') AS e FROM events
[other-error: the JSON reader does not say why a document does not fit] SELECT id, from_json(payload, 'amount DOUBLE', map('mode', 'FAILFAST')) AS x FROM events
SELECT id, to_json(struct(placed, price, ratio, big, status), map('dateFormat', 'dd/MM/yyyy', 'ignoreNullFields', 'false')) AS a, to_json(array(price, NULL)) AS b, to_json(map(id, weight)) AS c FROM orders
SELECT id, to_json(struct(s, csv)) AS a, get_json_object(to_json(struct(s)), '$.s') AS b, get_json_object(num, '$') AS c, json_array_length(concat('[', csv, ']')) AS d, from_json(concat('[', csv, ']'), 'ARRAY<INT>') AS e FROM texts
SELECT id, to_json(status) AS x FROM orders
[other-error: Spark fails with an internal error] SELECT id, payload:user.name AS x FROM events
SELECT id, CAST(try_variant_get(try_parse_json(payload), '$.amount') AS STRING) AS a, try_variant_get(try_parse_json(payload), '$.amount', 'int') AS b, try_variant_get(try_parse_json(payload), '$.user', 'string') AS c, try_variant_get(try_parse_json(payload), '$.ok', 'int') AS d FROM events
SELECT id, parse_json(payload) IS NULL AS x FROM events
SELECT id, shiftleft(grade, 30) AS a, shiftrightunsigned(bonus, 1) AS b, bit_count(bonus) AS c, grade & 1L AS d, getbit(bonus, 2) AS e, bonus >>> 33 AS f, -grade AS g, grade DIV grade AS h, grade % 2Y AS i, grade / 2Y AS j, grade + 1.5F AS k FROM employees
SELECT id, round(weight * 100) / 100 AS a, round(weight, 2) AS b, bround(weight, 2) AS c, round(price * qty * (1 - discount), 2) AS d, round(qty / 3, 30) AS e, round(discount, -1) AS f, ceil(qty / 4) * 4 AS g, CAST(weight * 100 AS INT) AS h, CAST(ratio * 10 AS STRING) AS i, ratio * ratio AS j, ratio / 3 AS k FROM orders
SELECT id, round(price, qty) AS x FROM orders
SELECT sum(ratio * price) AS a, stddev_pop(big) AS b, sum(big * price) AS c, avg(big / 3) AS d, max(price) - min(discount) AS e, sum(price) / sum(discount) AS f, avg(qty) * sum(price) AS g, CAST(avg(shipped - placed) AS STRING) AS h, percentile(price, 0.9, abs(qty)) AS i, percentile_approx(price, array(0.1, 0.5, 1), 100) AS j FROM orders
SELECT avg(placed) AS x FROM orders
SELECT median(placed) AS x FROM orders
SELECT avg(code) AS a, stddev(code) AS b, median(code) AS c, percentile_approx(code, 0.5) AS d, min(code + 0) AS e FROM texts
SELECT count_if(flag) AS x FROM texts WHERE id < 8
SELECT id FROM texts WHERE id < 8 AND flag
SELECT id, if(flag, 1, 0) AS x FROM texts WHERE id < 8
SELECT id, CASE code WHEN 7 THEN 'seven' WHEN '042' THEN 'text' WHEN 42.0 THEN 'real' END AS a, code IN (7, '042') AS b, code IN (7.0, 9) AS c, code <=> 7 AS d FROM texts
SELECT id, CASE WHEN age > 40 THEN age ELSE 'young' END AS x FROM employees
SELECT id, CASE WHEN age > 40 THEN hired ELSE '2000-01-01' END AS a, CASE WHEN age > 40 THEN salary ELSE '1.5' END AS b, coalesce(active, 'false') AS c, array(age, '1') AS d, CASE WHEN active THEN NULL END AS e FROM employees

[tz=America/New_York]
SELECT id, CAST(stamp AS TIMESTAMP) AS a, CAST(CAST(stamp AS TIMESTAMP) AS STRING) AS b, hour(stamp) AS c, to_date(stamp) AS d, unix_timestamp(to_timestamp(stamp) + INTERVAL 1 DAY) AS e, date_format(stamp, 'HH:mm XXX') AS f, date_trunc('hour', stamp) AS g FROM texts
SELECT id, ts - INTERVAL 24 HOURS AS a, ts - INTERVAL 1 DAY AS b, timestampadd(HOUR, -24, ts) AS c, timestampdiff(HOUR, date_trunc('day', ts), ts) AS d, CAST(ts - date_trunc('day', ts) AS STRING) AS e, date_trunc('hour', ts) AS f, date_trunc('minute', ts) AS g, ts + INTERVAL 0 MONTH AS h, months_between(ts, '2024-01-01 12:00:00') AS i FROM events
SELECT id, sequence(ts - INTERVAL 2 HOURS, ts + INTERVAL 1 HOUR, INTERVAL 1 HOUR) AS a, sequence(ts - INTERVAL 2 DAYS, ts + INTERVAL 1 DAY) AS b, sequence(ts, ts + INTERVAL 3 DAYS, INTERVAL 36 HOURS) AS c FROM events
SELECT id, to_json(struct(ts)) AS a, CAST(array(ts) AS STRING) AS b, to_csv(struct(ts)) AS c, concat(ts) AS d, ts >= DATE '2024-03-01' AS e, ts > '2024-11-03 01:30:00' AS f, CAST(CAST(ts AS TIMESTAMP_NTZ) AS TIMESTAMP) AS g, hash(CAST(ts AS DATE)) AS h, from_unixtime(CAST(ts AS LONG)) AS i, from_utc_timestamp(ts, 'Europe/Berlin') AS j FROM events
SELECT id, count(*) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 9 DAYS 7 HOURS PRECEDING AND CURRENT ROW) AS x FROM events
SELECT id, make_timestamp(2024, 3, 10, id, 30, 0) AS a, make_timestamp(2024, 11, 3, id % 3, 30, 60) AS b, from_json(to_json(struct(stamp)), 'stamp TIMESTAMP').stamp AS c FROM texts

[tz=America/Sao_Paulo]
SELECT id, CAST(DATE '2018-11-01' + id AS TIMESTAMP) AS a, date_format(DATE '2018-11-01' + id, 'dd HH:mm') AS b, unix_timestamp(DATE '2018-02-12' + id) AS c, DATE '2018-11-01' + id + INTERVAL 1 HOUR AS d, date_trunc('day', TIMESTAMP '2018-11-04 12:00:00') AS e, hour(DATE '2018-11-01' + id) AS f FROM orders

[legacy]
SELECT id, CAST(num AS INT) AS a, CAST(num AS TINYINT) AS b, CAST(num AS DECIMAL(4,1)) AS c, num + 1 AS d, num > 10 AS e, num > 10.0 AS f, num = 12 AS g, num IN (7, 42) AS h, coalesce(num, 0) AS i, num + code AS j, num DIV 2 AS k FROM texts
SELECT id, size(tags) AS a, tags[5] AS b, element_at(scores, -9) AS c, CAST(ts AS BOOLEAN) AS d, CAST(ts AS TINYINT) AS e, cardinality(attrs) AS f, elt(id, kind) AS g FROM events
SELECT id, cents * cents * cents AS a, CAST(cents AS INT) AS b, CAST(big AS INT) AS c, CAST(weight AS SMALLINT) AS d, price / qty AS e, pmod(cents, qty) AS f, big * big * big AS g, CAST(placed AS INT) AS h, make_date(2023, 2, 20 + id) AS i FROM orders
SELECT id, hired > '2020' AS c, hired = 'x' AS d, CASE WHEN age > 40 THEN age ELSE 'young' END AS e, coalesce(left_on, 'now') AS f, hired IN ('2020-2-29') AS g FROM employees
SELECT id, to_date(raw_date, 'yyyy-MM-dd') AS x FROM texts
SELECT id, to_date(stamp, 'yyyy-MM-dd') AS x FROM texts
SELECT id, to_date(raw_date) AS a, year(raw_date) AS b, datediff(raw_date, stamp) AS c, to_date(dmy, 'MM/dd/yyyy') AS d, unix_timestamp(dmy) AS e, next_day(stamp, s) AS f FROM texts
