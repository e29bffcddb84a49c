WITH RECURSIVE r(n) AS (WITH RECURSIVE s(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM s WHERE k < 2) SELECT k FROM s UNION ALL SELECT n + 5 FROM r WHERE n < 9) SELECT * FROM r
SELECT var_pop(1), var_samp(2.0), stddev_pop(double('inf'))
SELECT sum(x), var_pop(x) FROM VALUES (1e308), (1e308), (-1e308) t(x)
SELECT histogram_numeric(placed, 3) FROM orders
SELECT percentile(qty, array()) FROM orders
SELECT to_number('1', null)
SELECT to_timestamp('Anno Domini 1', 'GGGG y')
SELECT to_timestamp('BC', 'G')::string
SELECT to_timestamp('ad', 'G')
SELECT to_timestamp('2020 GMT-5:30', 'yyyy O')
SELECT to_timestamp('2020 GMT+05:30:10', 'yyyy ZZZZ')
SELECT try_to_timestamp('2020 GMT+5', 'yyyy OOOO'), try_to_timestamp('2020 UTC+5', 'yyyy O'), try_to_timestamp('2020 GMT+19', 'yyyy O'), try_to_timestamp('2020 gmt+5', 'yyyy O')
SELECT IDENTIFIER(null)
SELECT IDENTIFIER(string(null))
SELECT IDENTIFIER((SELECT 'a'))
SELECT stddev_pop(x), var_pop(x), var_samp(x) FROM VALUES (double('-inf')) t(x)
SELECT try_to_timestamp('2020', '[G ]yyyy'), try_to_timestamp('AD 0000', 'G yyyy'), string(to_timestamp('BC 44', 'G y')), to_timestamp('AD 20', 'G yy')
SELECT IDENTIFIER(substr('xid', 2)) FROM orders
SELECT IDENTIFIER(replace('i_d','_','')) FROM orders
SELECT IDENTIFIER('c' || 1) FROM VALUES (1) t(c1)
SELECT count(*) FROM IDENTIFIER(trim(' orders '))
SELECT IDENTIFIER(CASE WHEN true THEN 'id' END) FROM orders
SELECT IDENTIFIER(concat_ws('.', 'orders', 'id')) FROM orders
SELECT count(* EXCEPT (rate)) FROM fx
SELECT * FROM (SELECT id, device FROM events) UNPIVOT (v FOR k IN (device.version))
FROM orders |> SELECT DISTINCT status |> ORDER BY status LIMIT 2 OFFSET 1
