// Command api is a local stand-in for Europeana's search API. It serves 701 made-up paintings, and
// throttles, fails and sends short pages now and then, as a public API does.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"
)

const total = 701

type painting struct {
	ID           string   `json:"id"`
	Title        []string `json:"title"`
	Country      []string `json:"country"`
	Provider     []string `json:"provider"`
	Rights       []string `json:"rights"`
	Preview      []string `json:"edmPreview,omitempty"`
	Completeness int      `json:"completeness"`
	Link         string   `json:"link"`
	Year         []string `json:"year,omitempty"`
}

type page struct {
	Success    bool       `json:"success"`
	Error      string     `json:"error,omitempty"`
	Key        string     `json:"apikey"`
	ItemsCount int        `json:"itemsCount"`
	Total      int        `json:"totalResults"`
	Items      []painting `json:"items,omitempty"`
}

func paintingAt(n int, key string) painting {
	p := painting{
		ID: fmt.Sprintf("/demo/%d", n), Title: []string{fmt.Sprintf("Étude no. %d", n), fmt.Sprintf("Study no. %d", n)},
		Country: []string{[]string{"Netherlands", "France", "Belgium"}[n%3]}, Provider: []string{"Example Museum"},
		Rights: []string{"public domain"}, Completeness: n % 11,
		Link: fmt.Sprintf("https://museum.example/record/%d.json?wskey=%s", n, url.QueryEscape(key)),
	}
	if n%10 != 0 {
		p.Preview = []string{fmt.Sprintf("https://museum.example/preview/%d.jpg", n)}
	}
	if n == total {
		p.Year = []string{"1890"}
	}
	return p
}

type api struct {
	key      string
	requests atomic.Int64
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start, _ := strconv.Atoi(r.FormValue("start"))
	rows, _ := strconv.Atoi(r.FormValue("rows"))
	status, reply, request := http.StatusOK, page{Key: r.FormValue("wskey")}, a.requests.Add(1)
	switch {
	case reply.Key != a.key:
		status, reply.Error = http.StatusUnauthorized, "API key is invalid: "+r.URL.String()
	case start < 1 || rows < 1:
		status, reply.Error = http.StatusBadRequest, "start and rows count from 1"
	case request%9 == 3:
		w.Header().Set("Retry-After", "1")
		status, reply.Error = http.StatusTooManyRequests, "too many requests"
	case request%9 == 5:
		status, reply.Error = http.StatusServiceUnavailable, "try again"
	case request%9 == 7:
		panic(http.ErrAbortHandler) // drops the connection
	default:
		if request%9 == 2 {
			rows = (rows + 1) / 2
		}
		for n := start; n < start+min(rows, 100) && n <= total; n++ {
			reply.Items = append(reply.Items, paintingAt(n, reply.Key))
		}
		reply.Success, reply.ItemsCount, reply.Total = true, len(reply.Items), total
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(reply); err != nil {
		log.Print(err)
	}
}

func main() {
	address := flag.String("listen", "127.0.0.1:8701", "where to listen")
	key := flag.String("key", "local-demo-key", "the key that requests must carry")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	routes := http.NewServeMux()
	routes.Handle("GET /record/v2/search.json", &api{key: *key})
	log.Fatal((&http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}).Serve(listener))
}
