package httpapi

import (
	"regexp"
	"slices"
	"strings"
)

// name is the words of a key or a header, in lower case: nextPageURL is next, page and url.
type name []string

var (
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	word      = regexp.MustCompile(`\pL+`)
	// stem finds the parts of words that are written as one, as they are in headers: Totalpages.
	stem = regexp.MustCompile(`next|total|has|more|pagesize|pages?|per|size|token|cursor|continuation|count|` +
		`results|records|items|link|url|current`)
)

func nameOf(key string) (n name) {
	spaced := wordStart.ReplaceAllString(key, "$1$3 $2$4")
	for _, w := range word.FindAllString(strings.ToLower(spaced), -1) {
		if parts := stem.FindAllString(w, -1); strings.Join(parts, "") == w {
			n = append(n, parts...)
		} else {
			n = append(n, w)
		}
	}
	return n
}

// has reports whether any word is in one of the lists.
func (n name) has(lists ...words) bool {
	return slices.ContainsFunc(n, func(w string) bool {
		return slices.ContainsFunc(lists, func(list words) bool { return list[w] })
	})
}

// only reports whether every word is in one of the lists, or means nothing by itself.
func (n name) only(lists ...words) bool {
	return !slices.ContainsFunc(n, func(w string) bool { return !fillerWords[w] && !(name{w}).has(lists...) })
}

// is reports whether the name has a word of the first list, and others only from the further lists.
func (n name) is(list words, further ...words) bool {
	return n.has(list) && n.only(append(further, list)...)
}

type words map[string]bool

func wordsOf(text string) words {
	list := words{}
	for _, w := range strings.Fields(text) {
		list[w] = true
	}
	return list
}

// These lists never decide that a reply is suspect, since whatever they do not explain is. They say what is harmless,
// and what is so plain that it counts even at the end of a `paginate` or in a header.
var (
	fillerWords = wordsOf(`x is has have had are was of at in on by to for the all odata hydra value values href url uri
		link available exists`)
	// wrapperWords name the objects in which APIs keep what concerns the whole reply.
	wrapperWords = wordsOf(`meta metadata info data response result results body payload links paging pagination pager
		page pages cursor cursors stats summary d`)
	recordWords = wordsOf(`result results record records item items row rows hit hits entry entries element elements
		object objects doc docs data match matches`)

	nextWords = wordsOf(`next continuation fortsetzung suite continue following older
		weiter naechste nächste nachste folgeseite suivant suivante siguiente proximo próximo proxima próxima seguinte
		successivo successiva prossima volgende nasta nästa neste nastepna`)
	cursorWords = wordsOf(`cursor token marker bookmark after scroll resume since until before checkpoint
		position locator seek pointer ptr`)
	moreWords = wordsOf(`more truncated partial incomplete exceeded limited capped remaining left mehr
		weitere mas más mais meer`)
	doneWords      = wordsOf(`done complete completed finished final exhausted eof eol last end`)
	lastWords      = wordsOf(`last end`)
	listWords      = wordsOf(`list stream batch reached`)
	followWords    = wordsOf(`more`)
	flawWords      = wordsOf(`incomplete partial`)
	selfWords      = wordsOf(`self this first canonical alternate`)
	previousWords  = wordsOf(`prev previous`)
	pagingWords    = wordsOf(`paging pagination pager`)
	totalWords     = wordsOf(`total found gesamt insgesamt totale totaal`)
	countWords     = wordsOf(`count num number no nb n length returned anzahl nombre cantidad quantidade aantal`)
	pageWords      = wordsOf(`page pages seite seiten pagina paginas página páginas`)
	pagesWords     = wordsOf(`pages seiten paginas páginas`)
	pageCountWords = wordsOf(`count max`)
	sizeWords      = wordsOf(`limit size pagesize per max top take batch pagelen maxpagesize retmax`)
	edgeWords      = wordsOf(`first last`) // as GraphQL asks for a size
	placeWords     = wordsOf(`offset skip start startat from index current`)
	quotaWords     = wordsOf(`rate ratelimit quota credit credits calls requests retry cost throttle daily csrf xsrf auth`)

	// harmlessWords describe the request, the service or the data, and lead nowhere.
	harmlessWords = wordsOf(`ok success successful status state code message msg error errors err errno errcode errmsg
		warning warnings notice note notes detail details reason description title name label type kind object format
		encoding charset version ver v api apiversion jsonapi jsonrpc schema context id uuid guid request req requestid
		trace correlation transaction query q search term filter filters param params parameters sort sorted order
		direction fields columns headers keys units unit included includes facets aggregations tags categories category
		took elapsed duration latency time timing timed out timestamp ts date datetime day month year period ms millis
		milliseconds seconds sec secs utc timezone tz zone abbreviation generated generationtime generation created
		updated update modified refreshed retrieved fetched published expires as asof now server host node region
		service source provider publisher author owner user account tenant organization org project environment env
		mode live livemode test sandbox debug cache cached ttl etag hash checksum deprecated license licence terms
		copyright attribution disclaimer docs documentation help about contact website homepage language lang locale
		currency base country city location latitude longitude lat lon lng elevation bbox crs shards score method
		endpoint path resource dataset table report execution processing http usage empty unsorted
		exported served received valid stand stichtag zeit zeitstempel datum
		erstellt quelle erfolg meldung fecha estado mensaje statut`)
	// identityWords name values that look like tokens, and only identify the reply or its sender.
	identityWords = wordsOf(`id uuid guid request req requestid trace correlation transaction etag hash checksum version
		host node server account tenant user`)
	// transportWords name the headers of HTTP itself, of browsers' policies, and of common proxies and clouds.
	transportWords = wordsOf(`accept age allow alt alive connection cookie disposition expect nel origin pragma transfer
		trailer upgrade vary via www policy security frame xss options permitted robots ua compatible dns download powered
		runtime timer proxy upstream backend gateway edge cdn pop dc cluster shard pod instance forwarded ip ref ray span
		traceparent tracestate traceid spanid sampled signature digest md sha scopes oauth stage app application build
		revision release commit deprecation sunset process clacks p amz amzn azure goog guploader cf fastly akamai varnish
		envoy kong vercel nf fly heroku render info`)
	replyWords     = wordsOf(`response result`)
	eventWords     = wordsOf(`updated update modified refreshed generated`)
	durationWords  = wordsOf(`time duration ms`)
	harmlessValues = wordsOf(`ok success successful succeeded done complete completed finished list collection array
		json none eq asc desc`)
)
