SELECT id, transform(ai, x -> x + 1L), transform(ai, (x, i) -> i * n), transform(ws, w -> concat(w, s)), transform(ai, x -> array(x, x)), transform(ai, x -> NULL), transform(ai, x -> transform(ws, w -> concat(w, x))), transform(ai, id -> id), transform(array(st), r -> r.y) FROM edges
[both] SELECT id, transform(ai, x -> x + 1) FROM edges
SELECT id, transform(ai, x -> CASE WHEN x <> 0 THEN 10 / x END), transform(ai, x -> transform(ai, x -> x)), transform(ai, X -> x) FROM edges
SELECT transform(NULL, x -> x)
SELECT transform(array(), x -> 1)
SELECT transform(ai, (a, b, c) -> a) FROM edges
SELECT transform(ai, 1) FROM edges WHERE id = 1
SELECT id, filter(ai, x -> x > 1), filter(ai, (x, i) -> i % 2 = 0), filter(ws, w -> w IS NOT NULL), filter(ai, x -> bo), filter(ai, x -> x IN (1, 2)) FROM edges
SELECT filter(ai, x -> x) FROM edges
SELECT id, exists(ai, x -> x > 2), exists(ai, x -> x IS NULL), forall(ai, x -> x > 1), forall(ws, w -> w LIKE '_'), exists(ai, x -> x = n) FROM edges
SELECT id, exists(ai, x -> x - 1 > 1), forall(ai, x -> x - 1 > 0) FROM edges
SELECT exists(array(1, 0), x -> 1 / x > 0), forall(array(1, 0), x -> 1 / x < 0)
SELECT id, aggregate(ai, 0L, (a, x) -> a + x), aggregate(ai, 0D, (a, x) -> a + nvl(x, 0), a -> a / 2), reduce(ws, '', (a, w) -> concat(a, w)), aggregate(ai, n, (a, x) -> greatest(a, x)), aggregate(ai, CAST(array() AS ARRAY<INT>), (a, x) -> array_prepend(a, x)), aggregate(ai, int(NULL), (a, x) -> coalesce(a, x)) FROM edges
SELECT id, aggregate(ai, named_struct('sum', 0L, 'n', 0), (a, x) -> named_struct('sum', a.sum + x, 'n', a.n + 1), a -> try_divide(a.sum, a.n)), aggregate(ai, CAST(0 AS DECIMAL(20,2)), (a, x) -> CAST(a + x * 0.5 AS DECIMAL(20,2))), aggregate(ws, map('', 0), (a, w) -> map(nvl(w, '?'), size(a))) FROM edges
SELECT aggregate(ai, 0, (a, x) -> a + x * 1.5) FROM edges
SELECT aggregate(ai, 0, (a, x) -> a + bi) FROM edges
SELECT aggregate(ai, 0L, (a, x) -> x) FROM edges
SELECT aggregate(ai, array(), (a, x) -> array_append(a, x)) FROM edges
SELECT id, zip_with(ai, ws, (a, w) -> concat(a, w)), zip_with(ai, array(1), (a, b) -> coalesce(b, a, n)), zip_with(ai, ws, (a, w) -> (w, a)) FROM edges
SELECT id, array_sort(ai, (a, b) -> CASE WHEN a < b THEN 1 WHEN a > b THEN -1 ELSE 0 END), array_sort(array_compact(ws), (a, b) -> length(a) - length(b)) FROM edges WHERE id NOT IN (6, 11)
SELECT array_sort(array(3, 1, 2, 1), (a, b) -> if(a < b, -1, 1)), array_sort(array(3, 1, 2, 1), (a, b) -> if(a > b, -1, 1)), array_sort(array(3, 1, 2), (a, b) -> b - a)
[other-error: Spark lets a Java exception through, which has no class] SELECT array_sort(array(1, NULL), (a, b) -> a - b)
SELECT id, map_filter(m, (k, v) -> v > 1), transform_keys(m, (k, v) -> concat(k, id)), transform_values(m, (k, v) -> v * 1.5), transform_values(m, (k, v) -> k), map_zip_with(m, map('a', 'x', 'q', 'y'), (k, a, b) -> concat_ws('-', k, a, b)), map_zip_with(map(1, 1), map(2L, 2), (k, a, b) -> k) FROM edges
SELECT transform_keys(m, (k, v) -> 1) FROM edges
SELECT transform_keys(m, (k, v) -> v) FROM edges
SELECT k, transform(sort_array(collect_list(n)), x -> x + count(*)), transform(array(1, 2), x -> x * k) FROM edges GROUP BY k
SELECT id, transform(ai, x -> x - row_number() OVER (ORDER BY id)) FROM edges WHERE id < 3
