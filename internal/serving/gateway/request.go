package gateway

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// request is one client's request, with what the gateway has learned about it.
type request struct {
	in    *http.Request
	out   *reply
	began time.Time

	base base
	// space is the real name of the tenant that base means, or space.All. It is empty in the root view.
	space string
	// ownNamespace is the namespace in the URL before its translation.
	ownNamespace string

	credential credential
	// needsImpersonation is that of the caller's identity. via sends the request, if it is forwarded.
	needsImpersonation bool
	via                http.RoundTripper
	// attributes are those that the API server would authorize.
	attributes authorizer.AttributesRecord
	// namedInPath tells a request for one object from a list that selects it by name.
	namedInPath bool
	// view is the state when the request arrived. It is dropped when a stream begins, so that the stream does not keep
	// an old snapshot in memory.
	view tenancy.Resolver
	// tenant is the caller's, and payer is the one that is charged. Both are empty for a system caller, and for a
	// caller without a tenant.
	tenant, payer string

	// These fields are for the metrics and the decision log.
	route   string
	failure error
	logged  bool
	// decided is filled in on a managed cluster. unenforced is then what audit mode has kept from being the failure.
	decided    tenancy.Record
	unenforced error
}

var requestInfos = &apirequest.RequestInfoFactory{
	APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api"),
}

var errOddPath = apierrors.NewBadRequest(
	`the path must not have an empty segment, ".", "..", a backslash or an encoded slash`)

func (r *request) parse() (err error) {
	if isOddPath(r.in) {
		return errOddPath
	}
	var path string
	r.base, path = cutBase(r.in.URL.Path)
	if err := r.setPath(path); err != nil {
		return err
	}
	r.credential, err = credentialOf(r.in)
	return err
}

func (r *request) setPath(path string) error {
	changed := *r.in.URL
	if path != changed.Path {
		changed.Path, changed.RawPath = path, ""
	}
	return r.setURL(&changed)
}

// setURL replaces the URL that is authorized and forwarded.
func (r *request) setURL(changed *url.URL) error {
	r.in = new(*r.in)
	if r.in.URL = changed; isOddPath(r.in) {
		return errOddPath
	}
	info, err := requestInfos.NewRequestInfo(r.in)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	r.namedInPath = len(info.Parts) > 1
	r.attributes = authorizer.AttributesRecord{
		User: r.attributes.User, ResourceRequest: info.IsResourceRequest, Verb: info.Verb, Path: info.Path,
		APIGroup: info.APIGroup, APIVersion: info.APIVersion, Resource: info.Resource, Subresource: info.Subresource,
		Namespace: info.Namespace, Name: info.Name,
	}
	// Like the API server, authorize a request with a broken selector as if it had none.
	r.attributes.LabelSelectorRequirements, _ = labels.ParseToRequirements(info.LabelSelector)
	return nil
}

// isOddPath reports whether the gateway and the API server could read the path in different ways.
func isOddPath(in *http.Request) bool {
	path := in.URL.Path
	if !strings.HasPrefix(path, "/") || strings.Contains(path, "//") || strings.Contains(path, `\`) ||
		strings.Contains(strings.ToLower(in.URL.RawPath), "%2f") {
		return true
	}
	return slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool { return part == "." || part == ".." })
}

func resourceOf(attributes authorizer.Attributes) schema.GroupResource {
	return schema.GroupResource{Group: attributes.GetAPIGroup(), Resource: attributes.GetResource()}
}

// isPath reports whether the request is a GET of this path, which names no resource.
func (r *request) isPath(path string) bool {
	return r.in.Method == http.MethodGet && strings.TrimSuffix(r.in.URL.Path, "/") == path
}

func (r *request) isApply() bool {
	return strings.HasPrefix(r.in.Header.Get("Content-Type"), "application/apply-patch+")
}

func (r *request) upgrades() bool { return r.in.Header.Get("Upgrade") != "" }

// isStream reports whether the request can stay open without a time limit.
func (r *request) isStream() bool {
	return r.upgrades() || r.attributes.Verb == "watch" || r.connects() || r.isPath(ChangesPath)
}

// connects reports whether the request is for a pod's or a Service's own bytes, and not for an object.
func (r *request) connects() bool {
	return slices.Contains([]string{"attach", "exec", "log", "portforward", "proxy"}, r.attributes.Subresource)
}

func (r *request) isDryRun() bool { return r.in.URL.Query().Has("dryRun") }

// signed gives a request that the gateway makes for the client what the audit log records of that client.
func (r *request) signed(call *http.Request) *http.Request {
	call.Header.Set("User-Agent", r.in.UserAgent())
	if address, _, err := net.SplitHostPort(r.in.RemoteAddr); err == nil {
		call.Header.Set("X-Forwarded-For", address)
	}
	return call
}
