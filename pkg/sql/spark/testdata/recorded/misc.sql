SELECT id, typeof(de), typeof(st), typeof(m), typeof(NULL), typeof(ts), typeof(INTERVAL '1' DAY), current_schema(), current_database(), current_catalog() FROM edges
SELECT count(DISTINCT u) AS a, min(length(u)) AS b, count(DISTINCT r) AS c, bool_and(r >= 0 AND r < 1) AS d, count(DISTINCT g) AS e, count(DISTINCT q) AS f FROM (SELECT uuid() AS u, rand() AS r, randn() AS g, random() AS q FROM edges)
SELECT rand(1)
SELECT id, assert_true(id > 0), assert_true(id > 0, 'never'), if(id > 0, 1, raise_error('never')) FROM edges
[both] SELECT id, assert_true(bo) FROM edges
[both] SELECT id, raise_error(s) FROM edges
