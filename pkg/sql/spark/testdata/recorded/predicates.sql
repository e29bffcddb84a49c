[both]
SELECT id, i = bi, i < d, f = d, f > i, de <= wide, de >= i, ti <> de, d = d, d > 1e308, f <=> f, bi = 9007199254740992D, f = 16777217, de = 1.5, wide > 0.00000000001 FROM edges
SELECT id, s < 'b', s >= num, bin < X'61', bo > false, dt < ts, ts = ntz, dt = '2024-01-31', ts > '2024', dt <=> NULL, s = NULL, NULL = NULL, NULL <=> NULL, bin = 'abc' FROM edges
SELECT id, ai = array(1, NULL, 2), ai < array(1, 2), ai >= array(NULL), st = struct(1, 'a'), st < named_struct('x', 2, 'y', 'a'), st <=> st, ai = array(5L), (k, n) = (1, 1), (k, n) > (1, 2) FROM edges
SELECT ai = array(1.0) FROM edges
SELECT ai = array('1') FROM edges
SELECT (k, n) = (1L, 1L) FROM edges
SELECT m = m FROM edges
SELECT num = 1, num > 1.5, num < 2D FROM edges
SELECT day = dt, day > ts FROM edges
SELECT bo = 'true', bo = 'no' FROM edges
SELECT bo = n AS x, de = bo AS y, bo <=> n AS z FROM edges
SELECT bo < 1 FROM edges
SELECT dt = 1 FROM edges
SELECT ts > 1 FROM edges
SELECT id, n IN (1, 2), n IN (1, NULL), n NOT IN (1, NULL), de IN (1.5, 100), s IN ('abc', ''), n IN (k, ti), dt IN ('2024-01-31'), dt IN (ts), d IN (CAST('NaN' AS DOUBLE), -0.0D), NULL IN (1), ai IN (array(5), array(NULL)), (k, n) IN ((1, 1), (2, 2)) FROM edges
SELECT num IN (1, 7) FROM edges
SELECT n IN ('01', '2') FROM edges
SELECT n IN (true) FROM edges
SELECT (k, bi) IN ((1, 10), (2, -7)) AS x FROM edges
SELECT id, n BETWEEN 1 AND 5, n NOT BETWEEN k AND 5, dt BETWEEN '2024-01-01' AND '2024-03-01', de BETWEEN NULL AND 2, s BETWEEN 'a' AND 'b' FROM edges
SELECT id, bo AND n > 1, bo OR n > 1, NOT bo, bo AND NULL, bo OR NULL, bo IS TRUE, bo IS NOT FALSE, bo IS UNKNOWN, bo AND k = 1 AND n = 1 AND true AND i > 0, bo OR k = 1 OR n = 1, !bo FROM edges
SELECT bo AND 'true' FROM edges
SELECT NOT 'true'
SELECT bo AND 1 FROM edges
SELECT id, n <> 0 AND 10 / n > 2, n = 0 OR 10 / n > 2, num RLIKE '^[0-9]$' AND bo AND CAST(num AS INT) > 0 FROM edges
SELECT id FROM edges WHERE n <> 0 AND 10 / n > 2
SELECT id FROM edges WHERE id < 3 AND CAST(num AS INT) < 0
SELECT id FROM (SELECT * FROM edges WHERE n <> 0) WHERE 10 / n > 2
SELECT id FROM (SELECT id, CAST(num AS INT) AS v FROM edges WHERE num RLIKE '^[0-9]{1,3}$') WHERE v > 0
SELECT a.id FROM edges a JOIN edges b ON a.id = b.id AND b.n <> 0 AND 10 / b.n > 2
SELECT id, isnull(st), isnotnull(m), st IS NULL, isnan(d), isnan(f), isnan(de), isnan('NaN'), equal_null(k, n), k IS DISTINCT FROM n FROM edges
SELECT id FROM edges WHERE NULL
SELECT id FROM edges WHERE 'true'
SELECT id FROM edges WHERE n
SELECT id, n > 1.1, n >= 1.1, 1.1 < n, 1.1 <= n, 1.1 > n, 1.1 >= n, n < -1.5, n <= -1.5, ti < 0.0, n < 1e30BD, n > 1e30BD, 1e30BD > n, n > -1e30BD FROM edges
SELECT k IN (n, 'x') FROM edges WHERE id % 12 = 0
