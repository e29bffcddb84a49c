SELECT id, explode(ai) FROM edges
SELECT id, explode(m) FROM edges
SELECT id, explode_outer(ws) FROM edges
SELECT id, explode_outer(m) AS (a, b) FROM edges
SELECT id, posexplode(ai) FROM edges
SELECT id, posexplode(m) FROM edges
SELECT id, posexplode_outer(ws) FROM edges
SELECT id, inline(array(st, st)) FROM edges
SELECT id, inline_outer(map_entries(m)) FROM edges
SELECT id, explode(array(ai, ai)) AS inner_array FROM edges
SELECT id, explode(array(st)) FROM edges
SELECT id, stack(2, n, s, k) FROM edges
SELECT stack(3, 1, 'a', NULL, NULL), 0
SELECT stack(1, 1, 2.5)
SELECT stack(2, 1, 'a')
SELECT stack(n, 1) FROM edges
SELECT stack(2)
SELECT explode(array())
SELECT explode(NULL)
SELECT explode(s) FROM edges
SELECT inline(ai) FROM edges
SELECT explode(ai) + 1 FROM edges
SELECT explode(explode(array(ai))) FROM edges
SELECT explode(m) AS x FROM edges
SELECT id FROM edges WHERE explode(ai) = 1
SELECT id, p, x, y FROM edges LATERAL VIEW posexplode(ai) a AS p, x LATERAL VIEW OUTER explode(slice(ws, p + 1, 1)) b AS y
SELECT id, r.* FROM edges LATERAL VIEW OUTER inline(map_entries(m)) r
SELECT id, label, v FROM edges LATERAL VIEW stack(2, 'n', n, 'k', k) t AS label, v WHERE v > 1
SELECT * FROM explode(array(1, NULL))
SELECT * FROM posexplode(map('a', 1)) AS t(p, k, v)
SELECT * FROM inline(array(struct(1, 'a')))
SELECT * FROM stack(2, 1, 2, 3)
SELECT * FROM explode_outer(array())
SELECT id, t.* FROM edges, LATERAL posexplode_outer(ai) t
SELECT k, explode(collect_set(n)) FROM edges GROUP BY k
SELECT id, explode(sequence(1, k)) AS copy, row_number() OVER (ORDER BY id) AS r FROM edges
