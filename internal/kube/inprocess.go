package kube

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
)

// InProcess is a transport that calls a handler, without a connection. It keeps the whole reply in memory, so it cannot
// carry a watch.
type InProcess struct {
	http.Handler
	// MaxSize, unless it is zero, is the most bytes that a reply can have.
	MaxSize int
}

// ErrTooLarge is the error for a reply beyond MaxSize.
var ErrTooLarge = errors.New("the reply is too large")

var errBrokenOff = errors.New("the reply was broken off")

// RoundTrip implements http.RoundTripper.
func (t InProcess) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	request = request.Clone(request.Context())
	if request.Body == nil {
		request.Body = http.NoBody
	}
	reply := &keptReply{header: http.Header{}, code: http.StatusOK, maxSize: t.MaxSize}
	defer func() {
		// A handler breaks a reply off by panicking with this value.
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // as net/http compares it
			err = cmp.Or(reply.err, errBrokenOff)
		} else if cause != nil {
			panic(cause)
		}
	}()
	t.ServeHTTP(reply, request)
	return &http.Response{
		StatusCode: reply.code, Header: reply.header, Body: io.NopCloser(&reply.body), Request: request,
	}, errors.Join(reply.err, request.Body.Close(), request.Context().Err())
}

type keptReply struct {
	body          bytes.Buffer
	header        http.Header
	code, maxSize int
	err           error
}

func (r *keptReply) Write(content []byte) (int, error) {
	if r.maxSize > 0 && r.body.Len()+len(content) > r.maxSize {
		r.err = ErrTooLarge
		return 0, r.err
	}
	return r.body.Write(content)
}

func (r *keptReply) Header() http.Header  { return r.header }
func (r *keptReply) WriteHeader(code int) { r.code = code }
func (r *keptReply) Flush()               {}
