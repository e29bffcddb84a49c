[both] SELECT id, hex(s), hex(bin), hex(i), hex(bi), hex(de), hex(dt), hex(NULL), unhex(num), unhex(s), unhex(hex(s)) FROM edges
SELECT id, base64(s), base64(bin), base64(repeat(s, 20)), unbase64(base64(repeat(s, 20))), unbase64('YQ'), unbase64('YW I=\n'), unbase64('!!'), unbase64('YR==') FROM edges
[other-error: Spark lets a Java exception through, which has no class] SELECT unbase64('Y')
[other-error: Spark lets a Java exception through, which has no class] SELECT unbase64('YQ=')
[other-error: Spark lets a Java exception through, which has no class] SELECT unbase64('YQ==YQ==')
[other-error: Spark lets a Java exception through, which has no class] SELECT unbase64('YWJj=')
SELECT id, try_to_binary(num), try_to_binary(s, 'base64'), try_to_binary(num, 'BASE64'), to_binary(s, 'utf-8'), to_binary(hex(s)), to_binary(base64(s), 'base64'), to_binary(s, NULL), try_to_binary(s, 'other') FROM edges
[both] SELECT id, to_binary(s, 'hex') FROM edges
SELECT id, to_binary(s, 'other') FROM edges
SELECT id, encode(s, 'UTF-8'), encode(s, 'utf-16'), encode(s, 'UTF-16LE'), encode(s, 'UTF-16BE'), encode(s, 'UTF-32'), encode(num, 'US-ASCII'), encode('é', 'ISO-8859-1'), encode(s, NULL) FROM edges
[both] SELECT id, encode(s, 'US-ASCII') FROM edges
SELECT id, encode(s, 'latin9') FROM edges
SELECT id, decode(bin, 'ISO-8859-1'), decode(encode(s, 'UTF-16'), 'UTF-16'), decode(encode(s, 'UTF-8'), 'UTF-8'), decode(encode(s, 'UTF-32'), 'UTF-32'), decode(X'FFFE6100', 'UTF-16') FROM edges
[both] SELECT id, decode(bin, 'UTF-8') FROM edges
[both] SELECT id, decode(k, 1, 'one', 2, 'two'), decode(k, 1, 'one', NULL, 'none', 'other'), decode(s, 'abc', 1, 0), decode(k, 1, 10), decode(k, '1', 1.5, 2) FROM edges
SELECT id, is_valid_utf8(bin), is_valid_utf8(s), make_valid_utf8(bin), try_validate_utf8(bin), validate_utf8(s), make_valid_utf8(X'61E28262F09F98') FROM edges
SELECT id, validate_utf8(bin) FROM edges
SELECT id, url_encode(s), url_encode('*~-_.+!'), url_decode(url_encode(s)), try_url_decode(s), url_decode(num), url_decode('%FF%e9a') FROM edges
[both] SELECT id, url_decode(s) FROM edges
SELECT u, try_parse_url(u, 'HOST'), try_parse_url(u, 'PATH'), try_parse_url(u, 'QUERY'), try_parse_url(u, 'REF'), try_parse_url(u, 'PROTOCOL'), try_parse_url(u, 'FILE'), try_parse_url(u, 'AUTHORITY'), try_parse_url(u, 'USERINFO'), try_parse_url(u, 'QUERY', 'k'), try_parse_url(u, 'host'), try_parse_url(u, 'PATH', 'k') FROM VALUES ('https://u:p@a.example.com:80/p%20q/é?x=1&k=a%20b&k=2#r'), ('http://a_b.example/'), ('example.com/a?k='), ('mailto:a@example.com?k=1'), ('file:///a'), ('http://'), ('http://a b/'), ('http://[::1]:8/?k'), ('//h'), (''), ('http://1.2.3.4'), ('http://1.2.3.400'), ('http://a.1b'), ('http://h/a|b'), ('http://h?k=[1]#'), ('http://h/%zz'), (':a'), ('a:'), ('http://é.example/'), ('http://h:x/'), ('http://a@b@c/'), ('http://h/#a#b'), ('http://?k=1'), ('1a:b'), ('HTTP://H.'), (NULL) AS t(u)
[both] SELECT id, parse_url(s, 'PATH') FROM edges
[both] SELECT parse_url('http://h/?a.b=1&axb=2', 'QUERY', 'ax.'), parse_url('http://h/', NULL), parse_url('a b', 'HOST', 'k')
SELECT parse_url(1, 'HOST')
