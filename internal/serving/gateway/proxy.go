package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
)

// forwardedHeaders are all that the API server gets of a client's headers, besides its credential.
var forwardedHeaders = []string{
	"Accept", "Accept-Encoding", "Accept-Language", "Cache-Control", "Content-Encoding", "Content-Type",
	"If-Match", "If-Modified-Since", "If-None-Match", "Range", "User-Agent",
	"Kubectl-Command", "Kubectl-Session", "Traceparent", "Tracestate",
	"Connection", "Upgrade", "Origin", "X-Stream-Protocol-Version",
	"Sec-Websocket-Extensions", "Sec-Websocket-Key", "Sec-Websocket-Protocol", "Sec-Websocket-Version",
}

type requestKey struct{}

func requestOf(in *http.Request) *request {
	r, _ := in.Context().Value(requestKey{}).(*request)
	return r
}

// newProxy returns a proxy that tunnels upgrades too, so SPDY and WebSocket need no code of their own.
func (g *Gateway) newProxy() *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		BufferPool: &buffers{}, ErrorLog: slog.NewLogLogger(g.Log.Handler(), slog.LevelDebug),
		Transport: roundTripperFunc(func(call *http.Request) (*http.Response, error) {
			return requestOf(call).via.RoundTrip(call)
		}),
		Rewrite: func(p *httputil.ProxyRequest) {
			header := http.Header{}
			for _, name := range forwardedHeaders {
				if values, present := p.Out.Header[name]; present {
					header[name] = values
				}
			}
			if requestOf(p.In).translatesBodies() {
				header.Set("Accept", onlyJSON.Replace(cmp.Or(header.Get("Accept"), runtime.ContentTypeJSON)))
				header.Del("Accept-Encoding")
			}
			p.Out.Header, p.Out.Trailer = header, nil
			p.SetURL(g.upstream.base)
			p.SetXForwarded()
		},
		ModifyResponse: func(response *http.Response) error {
			r := requestOf(response.Request)
			if g.Insights != nil && r.connects() {
				isolate(response)
			}
			if g.NotesRefusals && response.StatusCode == http.StatusForbidden && r.tenant != "" {
				g.noteRefusal(r, response)
			}
			if r.needsTranslation(response) {
				return cmp.Or(g.sendTranslated(r, response), errSent)
			} else if r.attributes.Verb == "watch" && response.StatusCode == http.StatusOK {
				response.Body = watchBody{response.Body, response.Request.Context()}
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, in *http.Request, err error) {
			if !errors.Is(err, errSent) {
				requestOf(in).failure = err
			}
		},
	}
}

// watchBody ends in the normal way when the gateway closes the watch. A client reports a broken stream as a fault of
// the server, but simply reconnects after a normal end, and is then told why it may not.
type watchBody struct {
	io.ReadCloser
	ctx context.Context
}

func (b watchBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if err != nil && b.ctx.Err() != nil {
		err = io.EOF
	}
	return n, err
}

func (g *Gateway) forward(r *request) (err error) {
	if r.via, err = g.transportFor(r.in.Context(), r, r.attributes); err != nil {
		return err
	}
	if g.isManaged() && r.isStream() {
		g.logForwarded(r) // now, because a stream can last for hours
	}
	return g.serveWhileAllowed(r, g.proxy)
}

// serveWhileAllowed lets a handler serve the request. It ends a stream when the caller may no longer open it.
func (g *Gateway) serveWhileAllowed(r *request, handler http.Handler) error {
	ctx := context.WithValue(r.in.Context(), requestKey{}, r)
	if r.isStream() {
		var end func()
		ctx, end = g.beginStream(ctx, r, g.checkAllowed)
		defer end()
	}
	handler.ServeHTTP(r.out, r.in.WithContext(apirequest.WithUser(ctx, r.attributes.User)))
	return r.failure
}

// buffers saves the proxy from allocating a buffer for each response.
type buffers struct{ pool sync.Pool }

type buffer [32 << 10]byte

func (b *buffers) Get() []byte {
	if reused, ok := b.pool.Get().(*buffer); ok {
		return reused[:]
	}
	return new(buffer)[:]
}

func (b *buffers) Put(used []byte) { b.pool.Put((*buffer)(used)) }

// isolate keeps a page that a tenant serves from acting as the console, with which it shares an origin.
func isolate(response *http.Response) {
	for _, name := range []string{"Set-Cookie", "Clear-Site-Data", "Service-Worker-Allowed", "Alt-Svc"} {
		response.Header.Del(name)
	}
	response.Header.Add("Content-Security-Policy", "sandbox allow-scripts allow-forms")
}
