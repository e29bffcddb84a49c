SELECT id, row_number() OVER (ORDER BY id), rank() OVER (ORDER BY k), dense_rank() OVER (PARTITION BY bo ORDER BY k DESC), percent_rank() OVER (ORDER BY d), cume_dist() OVER (ORDER BY f NULLS LAST), ntile(5) OVER (ORDER BY id), rank() OVER (ORDER BY ai), rank() OVER (PARTITION BY st ORDER BY st DESC) FROM edges
SELECT id, lag(k) OVER w, lead(k, 2, 0) OVER w, lag(k, -1) OVER w, lag(k, 0) OVER w, lead(k, 1, n) OVER w, lag(k) IGNORE NULLS OVER w, lead(k, 2, -1) IGNORE NULLS OVER w, lag(st) OVER w, lag(m) OVER w, lag(s, 1, 5) OVER w, lag(k, 1, 2.7) OVER w, lag(k, 0) IGNORE NULLS OVER w FROM edges WINDOW w AS (ORDER BY id)
SELECT id, nth_value(k, 4) OVER w, nth_value(k, 4) IGNORE NULLS OVER w, first(k) OVER w, last(k, true) OVER w, last_value(k) OVER w, any_value(k) OVER w, first_value(ti) IGNORE NULLS OVER w FROM edges WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 FOLLOWING)
[both] SELECT id, sum(n) OVER w, avg(de) OVER w, avg(n) OVER w, count(*) OVER w, count(k) OVER w, min(s) OVER w, max(ai) OVER w, stddev(n) OVER w, collect_list(k) OVER w, sort_array(collect_set(k) OVER w), max_by(s, id) OVER w, bool_or(bo) OVER w, count_if(bo) OVER w, bit_xor(n) OVER w, sum(de) OVER w FROM edges WINDOW w AS (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING)
SELECT id, median(n) OVER w, percentile(n, 0.3) OVER w, percentile_approx(n, 0.5) OVER w, percentile_cont(0.25) WITHIN GROUP (ORDER BY n) OVER w, approx_count_distinct(bo) OVER w, skewness(n) OVER w, corr(n, id) OVER w, mode(bo, true) OVER w FROM edges WINDOW w AS (PARTITION BY k)
SELECT id, listagg(s, ',') WITHIN GROUP (ORDER BY id) OVER (PARTITION BY k) FROM edges
SELECT id, listagg(s, ',') OVER (ORDER BY id) FROM edges
SELECT id, percentile(n, 0.5) OVER (ORDER BY id) FROM edges
SELECT id, median(n) OVER (ORDER BY id) FROM edges
SELECT id, count(*) OVER (ORDER BY n RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING), count(*) OVER (ORDER BY n DESC RANGE 2 PRECEDING), count(*) OVER (ORDER BY de RANGE BETWEEN 1.5 PRECEDING AND CURRENT ROW), count(*) OVER (ORDER BY d RANGE BETWEEN CURRENT ROW AND 2 FOLLOWING), count(*) OVER (ORDER BY k RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING), count(*) OVER (ORDER BY k NULLS LAST RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) FROM edges WHERE id NOT IN (9, 10)
SELECT id, count(*) OVER (ORDER BY dt RANGE BETWEEN 40 PRECEDING AND CURRENT ROW), count(*) OVER (ORDER BY dt RANGE BETWEEN INTERVAL 30 DAYS PRECEDING AND CURRENT ROW), count(*) OVER (ORDER BY dt RANGE BETWEEN INTERVAL 1 MONTH PRECEDING AND CURRENT ROW), count(*) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 2 HOURS PRECEDING AND INTERVAL 240 HOURS FOLLOWING), count(*) OVER (ORDER BY ntz DESC RANGE INTERVAL 1 YEAR PRECEDING) FROM edges
[tz=Europe/Berlin] SELECT t, count(*) OVER (ORDER BY t RANGE INTERVAL 1 DAY PRECEDING) AS n FROM explode(sequence(TIMESTAMP '2024-03-30 10:00:00', TIMESTAMP '2024-03-31 14:00:00', INTERVAL 1 HOUR)) x(t)
SELECT id, sum(n) OVER (ORDER BY id ROWS BETWEEN -1 FOLLOWING AND 1 FOLLOWING) FROM edges
SELECT id, sum(n) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND 1 PRECEDING) FROM edges
SELECT id, sum(n) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND CURRENT ROW) FROM edges
SELECT id, sum(n) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 PRECEDING) FROM edges
SELECT id, sum(n) OVER (RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM edges
SELECT id, sum(n) OVER (ORDER BY s RANGE 1 PRECEDING) FROM edges
SELECT id, sum(n) OVER (ORDER BY k, n RANGE 1 PRECEDING) FROM edges
SELECT id, sum(n) OVER (ORDER BY ts RANGE 1 PRECEDING) FROM edges
SELECT id, row_number() OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) FROM edges
[other-error: Spark has only a numbered placeholder for a class] SELECT id, row_number() OVER (ORDER BY id ROWS 1 PRECEDING) FROM edges
[other-error: Spark has only a numbered placeholder for a class] SELECT id, lag(n) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) FROM edges
[other-error: Spark has only a numbered placeholder for a class] SELECT row_number() OVER () FROM edges
SELECT row_number() FROM edges
SELECT row_number() OVER (ORDER BY 1), row_number() OVER (ORDER BY NULL) > 0, count(*) OVER (PARTITION BY 'a') FROM edges
SELECT count(DISTINCT k) OVER () FROM edges
[other-error: Spark has only a numbered placeholder for a class] SELECT id, sum(n) FILTER (WHERE bo) OVER (ORDER BY id) FROM edges
SELECT upper(s) OVER () FROM edges
SELECT ntile(0) OVER (ORDER BY id) FROM edges
[other-error: Spark has only a numbered placeholder for a class] SELECT id FROM edges WHERE row_number() OVER (ORDER BY id) = 1
[other-error: Spark has only a numbered placeholder for a class] SELECT k FROM edges GROUP BY k HAVING rank() OVER (ORDER BY k) = 1
[other-error: Spark has only a numbered placeholder for a class] SELECT sum(rank() OVER (ORDER BY k)) FROM edges
SELECT id, sum(rank() OVER (ORDER BY k)) OVER (ORDER BY id) AS x FROM edges
SELECT k, sum(n) AS t, rank() OVER (ORDER BY sum(n)) AS r, sum(n) / sum(sum(n)) OVER () AS share FROM edges GROUP BY k HAVING count(*) > 2
SELECT k, sum(n) AS t, rank() OVER (ORDER BY t) AS r FROM edges GROUP BY k
SELECT id, n * 2 AS twice, sum(twice) OVER (ORDER BY id) AS x, x + 1 AS y, lag(y) OVER (ORDER BY id) AS z FROM edges
SELECT k, sum(n) OVER () FROM edges GROUP BY k
SELECT DISTINCT k, count(*) OVER (PARTITION BY k) FROM edges
[ordered] SELECT id FROM edges ORDER BY row_number() OVER (ORDER BY n DESC)
SELECT id, explode(ai), count(*) OVER () FROM edges
SELECT id, sum(n) OVER b FROM edges WINDOW a AS (PARTITION BY k), b AS a
SELECT id, sum(n) OVER c FROM edges
SELECT id, transform(ai, x -> x + row_number() OVER (ORDER BY id)) AS x FROM edges WHERE id < 4
SELECT id, count(*) OVER (PARTITION BY d * 0) FROM edges
SELECT id, monotonically_increasing_id() FROM (SELECT id FROM edges ORDER BY n)
SELECT id, sum(n) OVER (ORDER BY id) AS x, x + 1 AS y FROM edges
SELECT count(*) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 2 HOURS PRECEDING AND INTERVAL 1 DAY FOLLOWING) FROM edges
SELECT count(DISTINCT x) FROM (SELECT monotonically_increasing_id() AS x FROM edges)
