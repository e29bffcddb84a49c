SELECT * FROM (SELECT k, id FROM edges) a FULL JOIN (SELECT n AS k, s FROM edges) b USING (k)
SELECT k, a.k, b.k, a.*, b.* FROM (SELECT id, k FROM edges) a FULL JOIN (SELECT s, CAST(n AS BIGINT) AS k FROM edges) b USING (k)
SELECT *, a.k FROM (SELECT id, k FROM edges) a RIGHT JOIN (SELECT s, n AS K FROM edges) b USING (k)
SELECT b.*, a.* FROM (SELECT id, k FROM edges) a LEFT JOIN (SELECT s, n AS k FROM edges) b USING (K) WHERE b.k IS NULL
SELECT * FROM (SELECT id, k FROM edges) a JOIN (SELECT id, n FROM edges) b USING (id) FULL JOIN (SELECT n AS id, s FROM edges) c USING (id)
SELECT b.id, c.id, count(*) FROM edges a JOIN edges b USING (id) JOIN edges c USING (id) GROUP BY b.id, c.id
SELECT * FROM (SELECT id, k FROM edges) NATURAL LEFT JOIN (SELECT n AS id, k, s FROM edges)
SELECT * FROM (SELECT id FROM edges WHERE id < 3) NATURAL JOIN (SELECT n AS ID FROM edges WHERE id < 3)
SELECT * FROM (SELECT id FROM edges WHERE id < 3) NATURAL JOIN (SELECT n FROM edges WHERE id < 3)
SELECT * FROM (SELECT s, id FROM edges) ANTI JOIN (SELECT n AS id FROM edges) USING (id)
SELECT * FROM fx JOIN edges USING (id)
SELECT b.id FROM edges a SEMI JOIN edges b ON a.id = b.n
SELECT a.id, b.id FROM edges a FULL JOIN edges b ON a.n > b.id + 5
SELECT a.id, b.id FROM edges a LEFT JOIN edges b ON a.k = b.n AND a.bo AND b.id > 1
SELECT a.id, b.id FROM edges a RIGHT JOIN edges b ON a.id = b.n OR a.id = b.k
SELECT a.id, b.id FROM edges a JOIN edges b ON a.d = b.d
SELECT a.id, b.id FROM edges a JOIN edges b ON a.st = b.st
SELECT a.id, b.id FROM edges a JOIN edges b ON a.ai = b.ai
SELECT a.id, b.id FROM edges a JOIN edges b ON a.d * 0 = b.f * -0.0D WHERE a.id < 3
SELECT a.id, b.id FROM edges a LEFT JOIN edges b ON false
SELECT a.id, b.id FROM edges a LEFT JOIN (SELECT * FROM edges WHERE id < 3) b
SELECT a.id, b.id, c.id FROM edges a LEFT JOIN (edges b JOIN edges c ON b.n = c.id) ON a.k = b.id
SELECT a.id, c.id FROM edges a, edges b RIGHT JOIN edges c ON b.n = c.id WHERE a.id = 1
SELECT a.id, c.id FROM edges a, edges b JOIN edges c ON a.n = c.id WHERE b.id = 1
SELECT a.id, b.one, b.x FROM edges a LEFT JOIN (SELECT id, 1 AS one, coalesce(k, 0) AS x FROM edges) b ON a.n = b.id
SELECT a.id, b.id FROM edges a JOIN edges b ON a.id = b.n AND b.id IN (SELECT k FROM edges)
SELECT a.id, b.id FROM edges a LEFT JOIN edges b ON a.id = b.n AND b.id > (SELECT avg(k) FROM edges)
SELECT a.id, b.id FROM edges a LEFT JOIN edges b ON a.id = b.n AND b.de / (SELECT sum(wide) FROM edges WHERE id < 3) > 1
SELECT id FROM edges a JOIN edges b ON a.id = b.id
SELECT 1 FROM edges a JOIN edges b ON a.id
[both] SELECT a.id, b.id FROM edges a JOIN texts b ON a.id = b.code
SELECT e.id, t.* FROM edges e LEFT JOIN LATERAL (SELECT id AS other FROM edges WHERE k = e.k ORDER BY id DESC LIMIT 2) t
SELECT e.id, t.* FROM edges e, LATERAL (SELECT e.n + 1 AS a, e.k, n) t
SELECT e.id, t.* FROM edges e, LATERAL (SELECT e.n + 1) t
SELECT e.id, t.x FROM edges e, (SELECT e.n AS x) t

-- Subqueries.
SELECT id, k IN (SELECT n FROM edges) AS a, k NOT IN (SELECT n FROM edges) AS b, id IN (SELECT k FROM edges) AS c, id NOT IN (SELECT k FROM edges) AS d, k IN (SELECT n FROM edges WHERE false) AS e FROM edges
SELECT id FROM edges WHERE id NOT IN (SELECT k FROM edges) OR id = 1
SELECT id FROM edges WHERE (id IN (SELECT k FROM edges)) IS NULL
SELECT id FROM edges WHERE NOT (id IN (SELECT k FROM edges) OR id = 7)
SELECT id FROM edges WHERE NOT (id IN (SELECT k FROM edges) AND id < 7)
SELECT id FROM edges WHERE CASE WHEN id NOT IN (SELECT k FROM edges) THEN false ELSE true END
SELECT id FROM edges WHERE k NOT IN (SELECT n FROM edges WHERE false)
SELECT id FROM edges WHERE (k, n) IN (SELECT k, id FROM edges)
SELECT id FROM edges WHERE (k, n) NOT IN (SELECT k, id FROM edges)
SELECT id FROM edges e WHERE (k, n) NOT IN (SELECT k, id FROM edges WHERE bo = e.bo)
SELECT id FROM edges e WHERE (k, n) IN (SELECT k, id FROM edges WHERE bo = e.bo)
SELECT id FROM edges e WHERE n NOT IN (SELECT k FROM edges WHERE bo = e.bo)
SELECT id FROM edges WHERE st IN (SELECT st FROM edges WHERE id > 1)
SELECT id FROM edges WHERE st NOT IN (SELECT st FROM edges WHERE id < 4)
SELECT id FROM edges WHERE ai NOT IN (SELECT ai FROM edges WHERE id IN (1, 6))
[both] SELECT id FROM edges WHERE de IN (SELECT '1.5' AS x)
SELECT id FROM edges WHERE id IN (SELECT k, n FROM edges)
SELECT id, EXISTS (SELECT 1 FROM edges WHERE n = e.id), NOT EXISTS (SELECT * FROM edges WHERE n > e.id) AS x FROM edges e
SELECT id FROM edges e WHERE EXISTS (SELECT 1 FROM edges WHERE n = e.id) OR k = 3
SELECT id FROM edges e WHERE EXISTS (SELECT count(*) FROM edges WHERE n = e.id)
SELECT id FROM edges e WHERE EXISTS (SELECT k FROM edges WHERE n < e.id GROUP BY k HAVING count(*) > 2)
SELECT id, (SELECT count(*) + 1 FROM edges WHERE n = e.id), (SELECT sort_array(collect_list(id)) FROM edges WHERE k = e.id) AS l, (SELECT avg(de) FROM edges WHERE k = e.k) AS a, (SELECT count_if(bo) FROM edges WHERE k = e.id) AS c FROM edges e
SELECT id, (SELECT s FROM edges WHERE id = e.n) AS x FROM edges e
SELECT id, (SELECT s FROM edges WHERE k = e.n) AS x FROM edges e
SELECT id, (SELECT id FROM edges WHERE n < e.n ORDER BY n DESC LIMIT 1) AS x FROM edges e
SELECT id, (SELECT max(n) + e.id FROM edges) AS x FROM edges e
SELECT id, (SELECT max(n + e.id) FROM edges) AS x FROM edges e
SELECT id, (SELECT e.id + 1) AS x FROM edges e
SELECT id, (SELECT max(id) FROM edges WHERE n = e.st.x) AS x FROM edges e
SELECT id FROM edges e WHERE EXISTS (SELECT 1 FROM edges f WHERE f.id = e.n AND EXISTS (SELECT 1 FROM edges g WHERE g.id = e.k))
SELECT id FROM edges e WHERE EXISTS (SELECT 1 FROM edges x WHERE x.id = e.n AND x.k IN (SELECT n FROM edges g WHERE g.bo = x.bo))
SELECT id, NOT (id IN (SELECT k FROM edges) AND bo) AS a, (id IN (SELECT k FROM edges)) = false AS b, (k, n) NOT IN (SELECT k, id FROM edges) AS c FROM edges
SELECT k, (SELECT max(n) FROM edges WHERE id = e.k) AS x, count(*) FROM edges e GROUP BY k
SELECT k, (SELECT max(n) FROM edges WHERE id = e.id) AS x FROM edges e GROUP BY k
SELECT k FROM edges e GROUP BY k HAVING EXISTS (SELECT 1 FROM fx WHERE rate > max(e.n))
SELECT k FROM edges e GROUP BY k HAVING count(*) IN (SELECT n FROM edges WHERE id > e.k)
SELECT sum(n * (SELECT max(k) FROM edges)), sum(CASE WHEN id IN (SELECT k FROM edges) THEN 1 END) AS x FROM edges
SELECT (SELECT max(k) FROM edges) AS x, count(*) FROM edges GROUP BY 1
SELECT id, try_divide(de, (SELECT sum(wide) FROM edges WHERE id < 4)) AS x, CAST((SELECT max(ai) FROM edges) AS STRING) AS y FROM edges
SELECT (SELECT id FROM edges)
SELECT (SELECT id, k FROM edges LIMIT 1)
SELECT n AS a, (SELECT max(id) FROM edges WHERE id < a) AS b FROM edges
SELECT transform(ai, x -> x + (SELECT 1)) FROM edges WHERE id = 1
SELECT id FROM edges e WHERE n IN (SELECT k FROM edges WHERE id = e.id UNION SELECT 5)
