[both]
SELECT count(*), count(k), count(NULL), count(k, ti), count(DISTINCT k), count(DISTINCT k, bo), count(DISTINCT 1), count(st), count(DISTINCT st), count(DISTINCT ai), count_if(bo), count(DISTINCT d * 0) FROM edges
SELECT k, sum(ti), sum(i), sum(de), sum(DISTINCT n), avg(ti), avg(i), avg(de), mean(n), avg(DISTINCT k), sum(NULL), avg(NULL), sum(f), avg(d) FROM edges GROUP BY k
SELECT sum(wide), avg(wide), avg(de / 7), avg(CAST(de AS DECIMAL(14,3))), sum(bi), avg(bi) FROM edges WHERE id <= 8
SELECT sum(bi) FROM edges WHERE bi > 0
SELECT try_sum(bi), try_avg(bi), try_avg(de), try_sum(de), try_sum(n) FROM edges WHERE bi > 0
SELECT count(*), sum(n), avg(de), min(s), max(dt), first(n), collect_list(n), collect_set(n), bool_and(bo), bit_or(n), stddev(n), median(n), listagg(s), mode(n), approx_count_distinct(n), count_if(bo), percentile(n, array(0.5)), corr(n, k), skewness(n) FROM edges WHERE id < 0

SELECT k, min(d), max(d), min(f), max(s), min(bin), max(bo), min(ts), max(ai), min(ai), min(st), max(st), max(NULL), min(wide) FROM edges GROUP BY k
SELECT max(m) FROM edges
SELECT k, max_by(s, n), min_by(ti, n), max_by(m, id), min_by(id, struct(ti, id)), max_by(id, NULL) FROM edges GROUP BY k
SELECT first(ti), last(ti), first(k, true), last(k) IGNORE NULLS, any_value(k, true), first_value(s), last_value(s, true), first(k) RESPECT NULLS FROM (SELECT * FROM edges ORDER BY id DESC)
SELECT k, collect_list(id), array_agg(ti), listagg(s, '|'), string_agg(n) FROM (SELECT * FROM edges ORDER BY n DESC) GROUP BY k
SELECT k, bool_and(bo), every(bo), bool_or(bo), any(bo), some(bo), bit_and(ti), bit_or(i), bit_xor(bi), bit_xor(DISTINCT k) FROM edges GROUP BY k
SELECT sort_array(collect_set(k)), sort_array(collect_list(DISTINCT k)), sort_array(collect_set(ai)), size(collect_list(m)), collect_list(NULL) FROM edges
SELECT listagg(s, ',') WITHIN GROUP (ORDER BY n DESC), listagg(DISTINCT s) WITHIN GROUP (ORDER BY s), string_agg(n, '-') WITHIN GROUP (ORDER BY k NULLS LAST, id) FROM edges
SELECT mode(k), mode(bo, true), mode() WITHIN GROUP (ORDER BY bo), mode() WITHIN GROUP (ORDER BY bo DESC), mode(n, true), mode('a') FROM edges
SELECT k, stddev(n), std(de), stddev_samp(n), stddev_pop(n), variance(n), var_samp(ti), var_pop(n), skewness(n), kurtosis(n), covar_pop(n, ti), covar_samp(n, ti) FROM edges GROUP BY k
SELECT corr(n, ti), regr_count(n, ti), regr_avgx(n, ti), regr_avgy(de, ti), regr_sxx(n, ti), regr_syy(n, ti), regr_sxy(n, ti), regr_slope(n, ti), regr_intercept(n, ti), regr_r2(n, ti), regr_r2(1, ti), regr_slope(n, 1) FROM edges
[both] SELECT corr(n, 1) FROM edges
SELECT stddev(d), var_pop(f), avg(d), sum(f), skewness(d) FROM edges
SELECT stddev(d), var_pop(d) FROM edges WHERE id <> 9
SELECT k, median(n), median(de), percentile(n, 0.3), percentile(de, array(0, 0.1, 1)), percentile(n, 0.5, id), percentile_cont(0.3) WITHIN GROUP (ORDER BY n DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY n), percentile_disc(0.3) WITHIN GROUP (ORDER BY n DESC) FROM edges GROUP BY k
SELECT percentile_approx(n, 0.5), approx_percentile(de, array(0, 0.25, 0.9, 1)), percentile_approx(dt, 0.5), percentile_approx(ts, 0.1, 100), percentile_approx(f, 0.5) FROM edges
SELECT percentile_approx(id, array(0.1, 0.3, 0.5, 0.7, 0.99)), percentile(id, 0.37), percentile_disc(0.7) WITHIN GROUP (ORDER BY id) FROM range(1000)
SELECT percentile(n, 2) FROM edges
SELECT percentile(n, k) FROM edges
SELECT approx_count_distinct(s), approx_count_distinct(d), approx_count_distinct(de), approx_count_distinct(dt), approx_count_distinct(k, 0.01), approx_count_distinct(st) FROM edges
SELECT approx_count_distinct(id % 100), approx_count_distinct(id % 350), approx_count_distinct(id), approx_count_distinct(id % 3000, 0.01) FROM range(20000)
SELECT approx_count_distinct(id) FROM range(1000)
SELECT CAST(sum(make_dt_interval(n)) AS STRING), CAST(avg(make_dt_interval(n)) AS STRING), CAST(avg(make_ym_interval(0, n)) AS STRING), CAST(max(dt - DATE '2024-01-01') AS STRING), CAST(median(make_dt_interval(n)) AS STRING) FROM edges
SELECT sum(10 div n) FILTER (WHERE n <> 0), count(*) FILTER (WHERE bo), avg(de) FILTER (WHERE id < 4), collect_list(id) FILTER (WHERE id = 1) FROM edges
SELECT count(DISTINCT k) FILTER (WHERE bo), sum(DISTINCT k), count(DISTINCT s) FROM edges
SELECT sum(ts), avg(ts) FROM edges WHERE id < 4
SELECT sum(wide) FROM edges WHERE wide > 0
[refused: the sum needs more than 38 digits] SELECT try_sum(wide) FROM edges WHERE wide > 0
SELECT sum(dt) FROM edges
SELECT sum(sum(n)) FROM edges
SELECT sum(rand()) FROM edges
SELECT id FROM edges WHERE sum(n) > 1
SELECT sum(n) IGNORE NULLS FROM edges
SELECT upper(DISTINCT s) FROM edges

-- Grouping.
SELECT k + 1, (1 + k) * 2 AS x, count(*) FROM edges GROUP BY k + 1
SELECT k FROM edges GROUP BY k + 1
SELECT E.K, upper(st.y), count(*) FROM edges e GROUP BY k, st.y
SELECT st.x, count(*) FROM edges GROUP BY st
SELECT st.x, count(*) FROM edges GROUP BY st.x
SELECT CAST(k AS STRING), ai[0], count(*) FROM edges WHERE size(ai) > 0 GROUP BY CAST(k AS STRING), ai[0]
SELECT transform(ai, x -> x + k) AS x FROM edges WHERE id < 9 GROUP BY ai, k
SELECT filter(ai, x -> x > 1) AS x, count(*) FROM edges GROUP BY filter(ai, x -> x > 1)
SELECT d * 0 AS z, count(*) FROM edges GROUP BY z
SELECT k % 2 AS p, count(*) FROM edges GROUP BY p + 0, p
SELECT 'a' AS c, 5 AS v, count(*) FROM edges GROUP BY 1, 2
SELECT 'a' AS c, count(*) FROM edges WHERE false GROUP BY c
SELECT 'a' AS c, count(*) FROM edges WHERE false GROUP BY ALL
SELECT k, k + sum(n) AS x FROM edges GROUP BY ALL
SELECT k + sum(n) FROM edges GROUP BY ALL
SELECT * FROM (SELECT k, bo FROM edges) GROUP BY 1, 2
SELECT count(*) FROM edges GROUP BY 1
SELECT k FROM edges GROUP BY 2
SELECT 1 AS x FROM edges HAVING count(*) > 1
SELECT k FROM edges HAVING k > 1
SELECT k, sum(n) AS n FROM edges GROUP BY k HAVING n > 5 AND sum(n) < 14
SELECT k + 1 AS k, count(*) FROM edges GROUP BY k HAVING k > 2
SELECT year(dt) AS dt, count(*) FROM edges GROUP BY year(dt) HAVING year(dt) > 2000
SELECT count(*) AS c FROM edges e GROUP BY k HAVING e.k > 1 AND max(n) > 1
SELECT k, sum(n) AS t, t * 2 AS u FROM edges GROUP BY k HAVING u > 10
[other-error: Spark resolves the name in another order, and meets another fault first] SELECT k, sum(n) AS t FROM edges GROUP BY k HAVING max(t) > 1
SELECT k, sum(n) AS t FROM edges GROUP BY k HAVING t <> 0 AND 10 / t > 1
[ordered] SELECT k, sum(n) AS n FROM edges GROUP BY k ORDER BY sum(n), k
[ordered] SELECT sum(n) AS t FROM edges GROUP BY k ORDER BY max(id), k
[ordered] SELECT k % 2 AS p, count(*) FROM edges GROUP BY k % 2 ORDER BY k % 2 DESC
SELECT k FROM edges GROUP BY k ORDER BY n
SELECT k, bo, grouping(k), grouping_id(), grouping_id(k, bo), grouping__id, sum(k), count(*) FROM edges GROUP BY CUBE (k, bo)
SELECT k, bo, count(*) FROM edges GROUP BY GROUPING SETS ((k), (k), (bo, k), ())
SELECT k, bo, count(*) FROM edges GROUP BY bo, ROLLUP (k)
SELECT k, bo, n, count(*) FROM edges GROUP BY ROLLUP ((k, bo), n) HAVING grouping(n) = 1
SELECT k, bo, count(*) FROM edges GROUP BY k, bo GROUPING SETS ((k), (bo))
SELECT k, bo, grouping_id(), count(*) FROM edges GROUP BY k, bo GROUPING SETS ((k), ())
SELECT coalesce(k, -1) AS k, 1 AS one, count(*) FROM edges GROUP BY ROLLUP (k)
SELECT k % 2 AS p, 'x' AS c, count(*) FROM edges GROUP BY ROLLUP (1, 2)
SELECT upper(s) AS u, grouping(upper(s)) AS g FROM edges GROUP BY ROLLUP (upper(s))
SELECT count(*) FROM edges WHERE false GROUP BY GROUPING SETS (())
[ordered] SELECT k, sum(n) FROM edges GROUP BY ROLLUP (k) ORDER BY grouping(k), k
SELECT grouping(k) FROM edges GROUP BY k
SELECT m, count(*) FROM edges GROUP BY m
SELECT DISTINCT d * 0, ai FROM edges
SELECT DISTINCT m FROM edges
SELECT DISTINCT count(*) FROM edges GROUP BY k

-- Ties and mixes.
SELECT k, mode(n), mode(bo), mode(bi), mode(s), mode(dt), mode(ts), mode(ti) FROM edges GROUP BY k
SELECT listagg(s) WITHIN GROUP (ORDER BY id), count(DISTINCT k) FROM edges
[refused: Spark lets a Java exception through, which has no class] SELECT listagg(s) WITHIN GROUP (ORDER BY id), count(DISTINCT k), count(DISTINCT n) FROM edges
