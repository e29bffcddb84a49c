SELECT id, try_parse_json(payload) AS v FROM events
SELECT id, try_parse_json(js) FROM edges
SELECT parse_json('null'), parse_json('1.0'), parse_json('1.50'), parse_json('1e2'), parse_json('-0.0'), parse_json('"a"'), parse_json(NULL), parse_json('[1, {"b": 1, "a": [2.0, 1E0]}]'), parse_json('123456789012345678901234567890')
SELECT array(parse_json('1'), NULL), named_struct('a', parse_json('{"a": null}')), map('k', parse_json('[]'))
SELECT id, v:user, v:user.name, v:tags[0], v:['amount'], v:user['id'], v:items[0].sku FROM (SELECT id, try_parse_json(payload) AS v FROM events)
SELECT id, v:amount::string, v:user.id::int, v:tags[0]::string, v:['amount']::double, CAST(v:ok AS BOOLEAN), try_cast(v:amount AS INT) FROM (SELECT id, try_parse_json(payload) AS v FROM events)
SELECT id, v:`user.id`::int, v:`user`.`name`::string, v:`tags[1]`, v:['user.id'] FROM (SELECT id, try_parse_json(payload) AS v FROM events)
[wrong: Spark fails with an internal error] SELECT parse_json('{"a b": 1, "a.b": 2, "a": {"b": 3}}'):`a b`, parse_json('{"a.b": 2, "a": {"b": 3}}'):`a.b`, parse_json('{"a.b": 2}'):['a.b'], parse_json('{"a.b": 2}'):["a.b"]
SELECT parse_json('[[1, 2]]'):[0], parse_json('[[1, 2]]'):[0][1], parse_json('[{"a": 2}]'):[0].a::int
SELECT parse_json('{"a": 1}'):a::int + 1, parse_json('{"a": 1}'):a::int::string, parse_json('{"a": 1}'):A, upper(parse_json('{"a": "x"}'):a::string)
[other-error: the parser does not know this syntax, which Spark parses and then rejects] SELECT parse_json('{"a": [1]}'):a[*]
SELECT parse_json('{"a": {"b": 1}}'):a:b
SELECT v:a::int FROM (SELECT parse_json('{"a": 1}') AS v) WHERE v:a::int = 1 GROUP BY v:a::int ORDER BY a
SELECT struct(v:a::int, v:a) FROM (SELECT parse_json('{"a": 1}') AS v)
SELECT variant_get(parse_json('{"a": [1, "2", null]}'), '$.a', 'array<int>'), variant_get(parse_json('{"a": {"x": 1, "y": "z"}}'), '$.a', 'struct<y:string,x:int,w:int>'), variant_get(parse_json('{"x": 1, "a": 2}'), '$', 'map<string,bigint>'), variant_get(parse_json('[1, [2], null]'), '$', 'array<variant>')
SELECT try_variant_get(parse_json('[1, "x"]'), '$', 'array<int>'), try_variant_get(parse_json('1'), '$', 'array<int>'), try_variant_get(parse_json('[1]'), '$', 'struct<a:int>'), try_variant_get(parse_json('{"a": "x"}'), '$', 'struct<a:int>'), try_variant_get(parse_json('{"A": 1}'), '$', 'struct<a:int>')
SELECT variant_get(parse_json('{"a": 1}'), '$', 'array<int>')
SELECT parse_json('[1, 2]')::array<string>, parse_json('null')::array<int>, parse_json('"ab"')::binary, parse_json('1.0')::string, parse_json('1e2')::string, parse_json('[1.0, 1e2]')::string, parse_json('1.0')::int, parse_json('2.5e0')::int, parse_json('1e0')::decimal(3,1)
SELECT CAST(1 AS VARIANT), CAST('a"b' AS VARIANT), CAST(1.50 AS VARIANT), CAST(2D AS VARIANT), CAST(true AS VARIANT), CAST(NULL AS VARIANT), CAST(array(1, NULL) AS VARIANT), 10BD::variant
[refused: a variant holds no date] SELECT CAST(DATE '2024-01-31' AS VARIANT)
SELECT CAST(named_struct('a', 1) AS VARIANT)
SELECT to_variant_object(named_struct('b', 1, 'a', array('x', NULL), 'c', NULL)), to_variant_object(map('z', 1.0, 'y', NULL)), to_variant_object(array(named_struct('a', 1D)))
SELECT to_variant_object(1)
SELECT id, schema_of_variant(try_parse_json(payload)) FROM events
SELECT id, schema_of_variant(parse_json(j)) FROM VALUES (1, '1.0'), (2, '1e0'), (3, '[1, 1.5]'), (4, '[1, "a"]'), (5, '[]'), (6, '{}'), (7, '[{"a": 1}, {"b": null}, null]'), (8, '0.001'), (9, '100.0'), (10, '[1.5, 1e0]'), (11, '{"a b": true}'), (12, 'null'), (13, '[[1], 2]'), (14, '12345678901234567890'), (15, '[10.5, 0.123]'), (16, '0.0') t(id, j)
SELECT schema_of_variant_agg(try_parse_json(payload)), schema_of_variant_agg(try_parse_json(payload):amount) FROM events
SELECT schema_of_variant_agg(parse_json(payload)) FROM events WHERE id < 0
SELECT * FROM variant_explode(parse_json('{"b": [1], "a": null}'))
SELECT * FROM variant_explode(parse_json('["x", 2]'))
SELECT * FROM variant_explode(parse_json('1'))
SELECT * FROM variant_explode_outer(parse_json('[]'))
SELECT id, x.* FROM events, LATERAL variant_explode(try_parse_json(payload):user) x
SELECT id, x.* FROM events, LATERAL variant_explode_outer(try_parse_json(payload):tags) x
SELECT * FROM variant_explode(input => parse_json('[1]'))
SELECT from_json('{"a": {"y": 1.0, "x": 2}}', 'a VARIANT'), from_json('[1]', 'variant')
SELECT to_json(named_struct('v', parse_json('[1.0, 1e0]'))), string(array(parse_json('"a"'), parse_json('1.0'))), is_variant_null(parse_json('null'))
SELECT coalesce(NULL, parse_json('1')), if(true, parse_json('2'), NULL), first(parse_json('3')), count(parse_json('null'))
SELECT to_variant_object(named_struct('b', 1, 'a', array('x', NULL), 'c', CAST(NULL AS INT))), to_variant_object(map('z', 1.0, 'y', NULL)), to_variant_object(array(named_struct('a', 1D)))
SELECT parse_json('{"a b": 1}'):`a b`
SELECT parse_json('{"a.b": 2, "a": {"b": 3}}'):`a.b`, parse_json('{"a.b": 2}'):['a.b'], parse_json('{"a b": 2}'):['a b']::int, parse_json('{"a": {"b c": 2}}'):a['b c']
[wrong: Spark crashes on a key in double quotes, and we read it] SELECT parse_json('{"a.b": 2}'):["a.b"]
SELECT parse_json('{"a": [{"select": 1.50, "from": "x"}]}'):a[0].select::decimal(5,2), parse_json('{"a": [{"from": "x"}]}'):a[0]['from'], parse_json('{"a": 1}') : a, parse_json('{"_a1": 1}'):_a1, parse_json('{"1": 1}'):`1`, parse_json('[1]'):[0]::int
SELECT parse_json('{"a": "2024-01-31"}'):a::date, parse_json('{"a": [1, 2]}'):a::array<int>, parse_json('{"a": {"b": 1}}'):a::struct<b:int>, parse_json('{"a": 1}'):a::variant, parse_json('{"a": null}'):a::string, parse_json('{"a": null}'):a, parse_json('{"a": 1}'):b::int, isnull(parse_json('{"a": null}'):a)
SELECT CAST('NaN'::double AS VARIANT), CAST(1e10 AS VARIANT), schema_of_variant(CAST(10BD AS VARIANT)), schema_of_variant(CAST(2D AS VARIANT)), CAST(CAST('a\nb😀' AS VARIANT) AS STRING), parse_json('"\\u00e9\\n😀"'), parse_json('1e999'), CAST(1Y AS VARIANT)::int
[refused: a variant holds only the types of JSON] SELECT CAST(1.5F AS VARIANT)
