[both] SELECT id, md5(s), md5(bin), sha(s), sha1(bin), sha2(s, 224), sha2(s, 256), sha2(bin, 0), sha2(s, 384), sha2(s, 512), sha2(s, n), sha2(s, NULL), crc32(s), crc32(bin), md5(NULL) FROM edges
[both] SELECT id, md5(i) FROM edges
SELECT id, hash(bo), hash(ti), hash(si), hash(i), hash(bi), hash(f), hash(d), hash(de), hash(wide), hash(s), hash(bin), hash(dt), hash(ts), hash(ntz), hash(NULL), hash(-0.0D, -0.0F) FROM edges
SELECT id, xxhash64(bo), xxhash64(ti), xxhash64(i), xxhash64(bi), xxhash64(f), xxhash64(d), xxhash64(de), xxhash64(wide), xxhash64(s), xxhash64(bin), xxhash64(dt), xxhash64(ts), xxhash64(NULL) FROM edges
SELECT id, hash(ai), hash(ws, st, i), hash(array(st, st)), xxhash64(array(ai, ai), s), hash(INTERVAL '1' DAY, INTERVAL '1' YEAR) FROM edges
SELECT id, hash(m) FROM edges
SELECT id, aes_encrypt(s, '0123456789abcdef', 'ECB'), aes_encrypt(bin, '0123456789abcdef01234567', 'cbc', 'PKCS', unhex(repeat('01', 16))), aes_encrypt(s, '0123456789abcdef', 'GCM', 'NONE', unhex(repeat('01', 12)), 'extra') FROM edges
SELECT id, aes_decrypt(aes_encrypt(s, '0123456789abcdef'), '0123456789abcdef') AS a, aes_decrypt(aes_encrypt(bin, '0123456789abcdef', 'CBC'), '0123456789abcdef', 'CBC') AS b, aes_decrypt(aes_encrypt(s, '0123456789abcdef', 'ECB'), '0123456789abcdef', 'ECB') AS c FROM edges
SELECT count(DISTINCT aes_encrypt('a', '0123456789abcdef')) AS n FROM edges
SELECT id, try_aes_decrypt(bin, '0123456789abcdef'), try_aes_decrypt(bin, '0123456789abcdef', 'ECB'), try_aes_decrypt(bin, 'short') FROM edges
SELECT id, aes_decrypt(bin, '0123456789abcdef') FROM edges
SELECT id, aes_encrypt(s, 'short') FROM edges
