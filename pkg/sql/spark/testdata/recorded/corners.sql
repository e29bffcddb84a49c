SELECT CAST(1 AS DECIMAL(10,0)) AS a UNION SELECT CAST(2 AS FLOAT) UNION SELECT '3'
[both] SELECT CAST(1 AS BINARY) = CAST('1' AS BINARY)
[both] SELECT CAST('1' AS BINARY) < CAST(NULL AS BINARY), '1' = CAST('1' AS BINARY), concat(CAST('a' AS BINARY), 'b'), CAST('a' AS BINARY) || CAST('b' AS BINARY)
[both] SELECT map_concat(map(1Y, 2S), map(3L, 4.5)), map_concat(map(DATE '2024-01-01', 1), map(TIMESTAMP '2024-01-02', 2)), map_concat(map(array(1), 1), map(array(2L), 2)), map_concat(map(struct(1, 'a'), 1), map(struct(2, 'b'), 2))
[both] SELECT map_zip_with(map(1, 1), map(1.5, 2), (k, a, b) -> struct(k, a, b)), map_zip_with(map(array(1), 1), map(array(2L), 2), (k, a, b) -> coalesce(a, b))
[both] SELECT array_join(array(true, false), ','), array_join(array(1.5D), ','), array_join(array(DATE '2024-01-01'), ','), array_join(array(X'41'), ',')
SELECT sum(CAST(NULL AS DECIMAL(38,0))), avg(NULL), max(NULL), count(NULL), stddev(NULL), bit_and(NULL), every(NULL), any(NULL), collect_list(NULL), first(NULL)
SELECT some('true'), bool_and('false'), bit_or(1Y), count_if(NULL)
SELECT id, count(*) OVER (ORDER BY id RANGE BETWEEN 2147483648 PRECEDING AND 1 FOLLOWING) FROM range(3)
SELECT id, sum(id) OVER (ORDER BY id RANGE BETWEEN CURRENT ROW AND 9223372036854775807 FOLLOWING) FROM range(0, 1)
SELECT id, sum(id) OVER (ORDER BY weight RANGE BETWEEN 'inf' PRECEDING AND 1.1 FOLLOWING), sum(id) OVER (ORDER BY price DESC RANGE BETWEEN 1 PRECEDING AND 1.5 FOLLOWING) FROM orders
SELECT id, ntile(2 + 1) OVER (ORDER BY id), lag(id, -1, 0) OVER (ORDER BY id), lead(id * 2, 1, -id) OVER (ORDER BY id), nth_value(id, 1 + 1) OVER (ORDER BY id) FROM orders
SELECT sum(sum(qty)) OVER (ORDER BY status), count(*) OVER () FROM orders GROUP BY status
SELECT count(*) OVER w FROM orders WHERE id < 3 WINDOW w AS (PARTITION BY status), v AS w
SELECT a.id, b.id FROM orders a JOIN orders b USING (id, status) WHERE a.id < 3 ORDER BY b.status
SELECT * FROM (SELECT 1 a) x FULL JOIN (SELECT 1L a) y USING (a) FULL JOIN (SELECT 2.5 a) z USING (a)
SELECT x.*, a FROM (SELECT 1 a, 2 b) x NATURAL FULL JOIN (SELECT 3 a) y
SELECT x.a FROM (SELECT * FROM (SELECT 1 a) x JOIN (SELECT 1 a) y USING (a)) x
SELECT struct(x.*, y.*) FROM (SELECT 1 a) x, (SELECT 2 b) y
SELECT * FROM (SELECT 1 a) x, (SELECT 2 a) x
SELECT t.a FROM (SELECT named_struct('a', 1) AS t, 2 AS a) t
SELECT 1 FROM (SELECT 1 a) x CROSS JOIN (SELECT 1 a) y ON x.a = y.a INNER JOIN (SELECT 1 a) z
SELECT * FROM (SELECT 1 a) x JOIN (SELECT 1 b) y JOIN (SELECT 1 c) z ON b = c ON a = b
SELECT default.orders.id FROM orders
SELECT listagg(status) WITHIN GROUP (ORDER BY status DESC NULLS FIRST), listagg(DISTINCT status, '|') WITHIN GROUP (ORDER BY status), string_agg(id, ',') WITHIN GROUP (ORDER BY qty, id) FROM orders
SELECT id, listagg(status) WITHIN GROUP (ORDER BY id) OVER (PARTITION BY emp_id) FROM orders
SELECT mode(array(1)), mode(named_struct('a', 1)), mode(map(1, 2))
SELECT regr_count(y, x), regr_r2(y, x), regr_avgx(y, x), regr_sxx(y, x), regr_slope(y, x), regr_intercept(y, x) FROM VALUES (1, NULL), (2, 3), (4, 3) t(y, x)
SELECT count(*) FILTER (WHERE id > 1), sum(DISTINCT qty) FILTER (WHERE status = 'paid'), count(DISTINCT emp_id, qty) FILTER (WHERE true) FROM orders
SELECT status, grouping(status), grouping_id(status) FROM orders GROUP BY CUBE (status) HAVING grouping_id() = 0 ORDER BY grouping_id(status), 1
SELECT status, currency, count(*) FROM orders GROUP BY status, ROLLUP (status, currency), GROUPING SETS (GROUPING SETS (()), CUBE (currency))
SELECT count(*) FROM orders GROUP BY 'a', 1 + 1, NULL
SELECT 'a', count(*) FROM orders WHERE false GROUP BY 1
SELECT DISTINCT status FROM orders GROUP BY status, currency ORDER BY upper(status), 1
SELECT DISTINCT upper(status) FROM orders ORDER BY upper(status)
SELECT DISTINCT count(*) FROM orders GROUP BY status ORDER BY count(*)
SELECT DISTINCT id + 1 AS a FROM orders ORDER BY id + 1
SELECT id FROM orders ORDER BY 1.5, 'a', -1 + 0, id LIMIT 2 + 1 OFFSET CAST(1 AS INT)
SELECT CAST('1e3' AS FLOAT), CAST(' nan ' AS DOUBLE), CAST('1.5d' AS DOUBLE), CAST('\t1\n' AS INT), CAST('yes' AS BOOLEAN), CAST(1.9 AS TINYINT), CAST(TIMESTAMP '1970-01-01 00:00:01.5' AS DECIMAL(5,1)), CAST(1e0 AS TIMESTAMP), '1' :: INT :: STRING
SELECT CAST('a' AS CHAR(3)), CAST('abcd' AS VARCHAR(2)), typeof(CAST(array('a') AS ARRAY<CHAR(2)>))
SELECT 1E309BD > 0
SELECT 1.20E-38BD, 0.1e-3BD, 123456789012345678901234567890.0, -1e-1D, 9223372036854775808, .3e+4F, 1D, 0e0BD
SELECT '\U0001F600', '\141', 'a''b', "a""b", '\Z' = chr(26), x'', X'1', r"\'"
SELECT date '2020', date '2020-1', timestamp '2020-01-01T1', timestamp '2020-01-01 1:2:3.4 +1', date '2020-01-01 junk'
SELECT DATE '0015-01-01', make_date(1, 1, 1), DATE '1582-10-10', last_day('0004-02-01'), weekofyear('0001-01-01')
SELECT to_timestamp('2019-10-06 10:11:12.', 'yyyy-MM-dd HH:mm:ss.SSSSSS[zzz]')
SELECT to_timestamp('2019-10-06 10:11:12.12UTC', 'yyyy-MM-dd HH:mm:ss.SSSSSS[zzz]'), to_timestamp('2019-10-06 10:11:12.12345CST', 'yyyy-MM-dd HH:mm:ss.SSSSSS[zzz]'), to_timestamp('2019-10-06 10:11:12.1', 'yyyy-MM-dd HH:mm:ss.SSSSSS[zzz]')
SELECT to_timestamp('2020-01-27 20:06:11 +0800', 'yyyy-MM-dd HH:mm:ss Z'), to_timestamp('2020-01-27 America/Los_Angeles', 'yyyy-MM-dd VV'), to_timestamp('2020 -08', 'yyyy X'), to_timestamp('11 pm', 'h a'), to_timestamp(1.5), to_timestamp_ntz(DATE '2020-01-01'), to_date(TIMESTAMP_NTZ '2020-01-01 10:00:00')
SELECT date_format(TIMESTAMP '2020-01-27 20:06:11', 'G GGGG QQQ qqqq LLL F k K S SSSSSSSSS VV z O OOOO XXXXX x ZZZZZ')
[refused: a datetime pattern must be a constant] SELECT id, date_format(placed, if(id > 1, 'yyyy', 'MM')) FROM orders
SELECT date_trunc('DECADE', now()), trunc(DATE '2020-05-05', 'day'), extract(DOW_ISO FROM DATE '2020-05-05'), date_part('doy', '2020-05-05'), extract(SECONDS FROM TIMESTAMP_NTZ '2020-05-05 01:02:03.4'), next_day('2020-05-05', 'tu'), add_months('2020-01-31', 1), timestamp_millis(-1), unix_date(NULL)
[refused: the function is not supported] SELECT typeof(current_timestamp), typeof(localtimestamp()), current_date() = current_date, typeof(NULL + NULL), typeof(1 div 1), typeof(array()), typeof(map()), typeof(struct(1)), typeof(version())
SELECT assert_true(true), assert_true(1 = 1, 'm'), if(false, raise_error('x'), 1)
SELECT raise_error('VIEW_NOT_FOUND', map('relationName', 'v'))
[other-error: a bad number format has no subclass] SELECT to_char(1234.5, '9999.99'), to_char(-1, 'S9'), to_char(0, '0.00'), to_char(12, '9 9')
SELECT to_char(4567890123456789, '9G999G999G999G999G999'), to_char(-123, '9999999999999999PR'), to_char(123, '999D999'), to_char(123, '0999999'), to_char(1, 'S9999.9'), to_varchar(DATE '2020-01-01', 'y'), to_char(X'41', 'hex')
[other-error: a bad number format has no subclass] SELECT to_number('-34,338,492.654,878', '99G999G999D999G999')
SELECT to_number('454', '999'), to_number('12,454.8-', '99G999D9S'), to_number('+$1', 'S$9'), to_number('-00,454', 'MI00,000'), try_to_number('x', '9'), to_number('<1>', '9PR')
SELECT substr('abc', -5, 3), substr('abc', NULL), trim(BOTH 'a' FROM 'aba'), ltrim('a', 'ab'), split_part('a', '', 1), replace('a', ''), position('a', 'ba', 2), lpad('a', -1), translate('abc', 'ab', ''), ascii(''), chr(256), initcap('a-b c'), format_number(1234.5, 0), encode('a', 'UTF-8')
SELECT contains(X'0102', X'02'), startswith('1', 1), endswith(NULL, 'a'), contains(true, 'ru'), contains(X'61', 'a')
SELECT to_binary('YQ', 'BASE64'), to_binary('a', 'utf8'), to_binary('123'), to_binary(NULL, NULL), try_to_binary('a', 'x'), to_binary('', 'hex'), to_binary('61', concat('h', 'ex'))
SELECT mask(NULL), mask('aB1 ', NULL, NULL, NULL, NULL), mask('aB1', concat('Q')), luhn_check(' 18'), quote("a'b"), quote(NULL)
SELECT get_json_object('{"a":[{"b":1},{"b":2}]}', '$.a[*].b'), json_array_length('[1'), json_object_keys('{}'), to_json(array(map('a', NULL))), to_json(array()), from_json('[1,"a"]', 'array<int>'), from_json('null', 'a int'), from_json('{"a":1}', 'struct<a:int>').a
[refused: the option is not supported] SELECT from_json('{"a":1}', 'a INT', map('mode', 'PERMISSIVE', 'columnNameOfCorruptRecord', 'x'))
SELECT from_json('{"d":"2012-12-15","t":"2012-12-15 15:15:15"}', 'd DATE, t TIMESTAMP'), from_json('{"d":"02-29"}', 'd DATE', map('dateFormat', 'MM-dd')), to_json(named_struct('t', TIMESTAMP '2015-08-26'), map('timestampFormat', 'dd/MM/yyyy'))
SELECT schema_of_json('{"a":[1,2.5],"b":null,"c":{"d":"x"}}'), schema_of_json('[{"a":1},{"b":2}]'), schema_of_json('{"a":"2020-01-01"}')
SELECT array_sort(array(struct(1, 'b'), NULL)), array_except(array(array(1)), array(array(2))), array_insert(array(1), -3, 2), array_prepend(array(1), NULL), slice(array(1, 2), -1, 5), sequence(5, 1), arrays_zip(array(1), NULL), array_repeat(NULL, 2), flatten(array(array(1), array()))
SELECT transform_keys(map(1, 2), (k, v) -> k + v), transform(array(array(1)), x -> transform(x, x -> x + 1)), reduce(array(1), 0, (a, b) -> a + b, a -> a * 2), exists(array(NULL), x -> x > 1), filter(CAST(NULL AS ARRAY<INT>), x -> true), zip_with(array(1), array(1, 2), (a, b) -> (a, b))
SELECT bit_count(-1L), getbit(5, 0), 1 << 2, -1 >>> 1, ~1Y, 5 ^ 1S, conv('zz', 36, 2), hex(1.5), unhex('1'), bround(25, -1), ceil(1e20), floor(2.5, 0), rint(2.5), mod(-5, 2), 5 % -2.5, positive('1'), e() * 0, log(2, 8), log1p(-1), signum(-0.0)
SELECT try_add(1, '1'), try_add(DATE '2020-01-01', 1), try_divide(1, 0.0), try_element_at(array(1), 2), try_mod(1, 0), try_multiply(1e308, 10), try_to_timestamp('x'), try_cast(1e20 AS INT), try_avg(1), try_url_decode('%'), try_make_timestamp(2020, 13, 1, 1, 1, 1)
SELECT nullifzero(0), zeroifnull(NULL), nvl2(NULL, 1, 2.5), ifnull(1, 'a' = 'a'), equal_null(NULL, NULL), isnan(NULL), 1 IS DISTINCT FROM NULL, NULL IS UNKNOWN
SELECT (1, 'a') = (1, 'a'), (1, 2) < (1, 3), (1, NULL) IN ((1, 2)), array(1) <=> array(1L), struct(1 AS a) = struct(1 AS b), 1 BETWEEN NULL AND 0, (1, 2) = (1L, 2.0)
SELECT * FROM (SELECT 1 AS id, 2 AS a, 3 AS b) UNPIVOT INCLUDE NULLS (v FOR k IN (a AS `x y`, b)) u WHERE u.v > 2
SELECT * FROM (SELECT status, qty, id FROM orders) PIVOT (max(qty) FOR status IN ('paid', 'void')) JOIN (SELECT 1 AS id) USING (id)
SELECT * FROM json_tuple('{"a":1}', 'a', 'b') t(x, y), posexplode_outer(array()), inline(array(struct(1)))
[refused: the function is not supported] SELECT * FROM sql_keywords() LIMIT 0
FROM orders |> SELECT id, status |> AGGREGATE count(*) AS n GROUP BY status |> ORDER BY n DESC, status |> LIMIT 2 |> SELECT status || n
FROM orders |> AGGREGATE GROUP BY status
FROM orders |> AGGREGATE sum(qty) GROUP BY 1 + 1, 'a' AS k
FROM orders |> SELECT id, qty |> AGGREGATE sum(qty) AS qty GROUP BY id % 2 AS id, 2 |> SET id = id + 1
FROM orders |> SELECT id |> LEFT SEMI JOIN employees USING (id) |> AS x |> FULL JOIN (SELECT 20 AS id) y ON x.id = y.id |> WHERE y.id IS NOT NULL
FROM orders |> SELECT status, qty |> PIVOT (sum(qty) FOR status IN ('paid' AS p)) |> UNPIVOT (v FOR k IN (p))
FROM events |> SELECT device |> EXTEND device.os |> DROP device |> SELECT DISTINCT *
FROM events |> SELECT id, device |> DROP device.os
FROM events |> SELECT explode(tags) AS t |> WHERE t LIKE 'w%' |> AGGREGATE count(DISTINCT t)
FROM orders |> SELECT id |> ORDER BY id |> OFFSET 10 |> INTERSECT ALL (TABLE orders |> SELECT id) |> DISTRIBUTE BY id |> SORT BY id
FROM orders |> SELECT id |> WHERE id = 1 |> EXTEND (SELECT max(id) FROM employees e WHERE e.id > orders.id)
[wrong: Spark's analyser rejects the query, and we answer it] WITH c AS (FROM orders |> SELECT id) FROM c |> WHERE EXISTS (FROM c AS d |> WHERE d.id = c.id + 11 |> LIMIT 1)
SELECT 1 AS a UNION ALL SELECT 2 |> WHERE a = 2
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3), s AS (SELECT * FROM r) SELECT (SELECT max(n) FROM r) + n FROM s
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL (SELECT n + 1 FROM r WHERE n < 3 UNION ALL SELECT 9 WHERE false)) SELECT * FROM r
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM (SELECT * FROM r) x LEFT JOIN (SELECT 1 AS k) ON k = n WHERE n < 3) SELECT * FROM r
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < (SELECT 3)) SELECT * FROM r LIMIT ALL
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5 LIMIT 3) SELECT * FROM r
WITH RECURSIVE r(n) AS (SELECT CAST(NULL AS INT) UNION ALL SELECT n FROM r WHERE false) SELECT * FROM r
SELECT * FROM (WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r) WHERE n > 1
WITH RECURSIVE r(n) AS (WITH RECURSIVE i(m) AS (SELECT 1 UNION ALL SELECT m + 1 FROM i WHERE m < 2) SELECT m FROM i UNION ALL SELECT n + 10 FROM r WHERE n < 5) SELECT * FROM r
