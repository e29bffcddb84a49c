// Package console serves the web console. Its source is in src, and `./check -update` builds that into dist.
package console

import (
	"bytes"
	"crypto/rand"
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	"github.com/millrace-etl/millrace/contracts/schemas"
)

//go:embed dist
var built embed.FS

//go:embed dist/index.html
var page []byte

// policy lets the page load nothing but this server's files. The nonce is for the SQL editor's style sheet.
func policy(nonce string) string {
	return "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-" + nonce +
		"'; img-src 'self'; font-src 'self'; " +
		"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
}

// Handler serves the console's files, and its page at every other address.
func Handler() http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(serve))
}

func serve(w http.ResponseWriter, r *http.Request) {
	nonce := rand.Text()
	header := w.Header()
	header.Set("Content-Security-Policy", policy(nonce))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-cache")
	file := "dist" + r.URL.Path
	isAsset := strings.HasPrefix(r.URL.Path, "/assets/")
	info, err := fs.Stat(built, file)
	isFile := err == nil && !info.IsDir()
	switch {
	case !isFile && (isAsset || strings.HasPrefix(r.URL.Path, "/api/")):
		http.NotFound(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the API is under /api/v1", http.StatusMethodNotAllowed)
	case r.URL.Path == "/job.schema.json":
		header.Set("Content-Type", "application/schema+json")
		_, _ = w.Write(schemas.Job) // it fails only if the caller has gone
	case isFile:
		if isAsset { // their names change with their content
			header.Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		http.ServeFileFS(w, r, built, file)
	default:
		header.Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(bytes.Replace(page, []byte("STYLE_NONCE"), []byte(nonce), 1))
	}
}
