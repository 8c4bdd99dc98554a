package webhooks

import (
	"bytes"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/internal/quickjson"
)

// These functions give up on any member that they do not know, because the strict decoder may have a field for it.
// FuzzQuickDecoding checks that both decoders agree.

// readReview calls begin when it finds the review's member of that name, and then body for each member of that.
func readReview(in *quickjson.Reader, header *metav1.TypeMeta, name string, begin func(), body func(key []byte)) {
	in.Object(func(key []byte) {
		switch string(key) {
		case name:
			begin()
			in.Object(body)
		case "metadata", "status":
			in.Skip()
		default:
			readText(in, key, text{"kind", &header.Kind}, text{"apiVersion", &header.APIVersion})
		}
	})
}

func readExtra[List ~[]string](in *quickjson.Reader) map[string]List {
	extra := map[string]List{}
	in.Object(func(key []byte) { extra[in.KeyText(key)] = in.Texts() })
	return extra
}

// text pairs a key with the field that takes its value.
type text struct {
	key  string
	into *string
}

// readText reads the value of whichever field has the key.
func readText(in *quickjson.Reader, key []byte, fields ...text) {
	for _, field := range fields {
		if string(key) == field.key {
			*field.into = in.Text()
			return
		}
	}
	in.GiveUp()
}

func readTexts(in *quickjson.Reader, fields ...text) {
	in.Object(func(key []byte) { readText(in, key, fields...) })
}

func (r *tokenReview) readQuickly(in *quickjson.Reader) {
	readReview(in, &r.TypeMeta, "spec", func() { r.Spec = &authenticationv1.TokenReviewSpec{} }, func(key []byte) {
		if string(key) == "audiences" {
			r.Spec.Audiences = in.Texts()
		} else {
			readText(in, key, text{"token", &r.Spec.Token})
		}
	})
}

func (r *accessReview) readQuickly(in *quickjson.Reader) {
	spec := &r.Spec
	readReview(in, &r.TypeMeta, "spec", func() {}, func(key []byte) {
		switch string(key) {
		case "resourceAttributes":
			a := &authorizationv1.ResourceAttributes{}
			spec.Resource = a
			readTexts(in, text{"namespace", &a.Namespace}, text{"verb", &a.Verb}, text{"group", &a.Group},
				text{"version", &a.Version}, text{"resource", &a.Resource}, text{"subresource", &a.Subresource},
				text{"name", &a.Name})
		case "nonResourceAttributes":
			spec.NonResource = &authorizationv1.NonResourceAttributes{}
			readTexts(in, text{"path", &spec.NonResource.Path}, text{"verb", &spec.NonResource.Verb})
		case "groups":
			spec.Groups = in.Texts()
		case "extra":
			spec.Extra = readExtra[[]string](in)
		default:
			readText(in, key, text{"user", &spec.User}, text{"uid", &spec.UID})
		}
	})
}

func (r *admissionReview) readQuickly(in *quickjson.Reader) {
	readReview(in, &r.TypeMeta, "request", func() { r.Request = &admissionRequest{} }, func(key []byte) {
		switch a := r.Request; string(key) {
		case "uid":
			a.UID = types.UID(in.Text())
		case "operation":
			a.Operation = admissionv1.Operation(in.Text())
		case "kind":
			a.Kind = readKind(in)
		case "requestKind":
			a.RequestKind = new(readKind(in))
		case "resource":
			a.Resource = readResource(in)
		case "requestResource":
			a.RequestResource = new(readResource(in))
		case "userInfo":
			readUser(in, &a.UserInfo)
		case "dryRun":
			a.DryRun = new(in.Bool())
		case "object":
			a.ObjectAt = readSpan(in)
		case "oldObject":
			a.OldObjectAt = readSpan(in)
		case "options":
			if options := in.Skip(); string(options) != "null" {
				a.Options.Raw = bytes.Clone(options)
			}
		default:
			readText(in, key, text{"name", &a.Name}, text{"namespace", &a.Namespace},
				text{"subResource", &a.SubResource}, text{"requestSubResource", &a.RequestSubResource})
		}
	})
}

func readKind(in *quickjson.Reader) (kind metav1.GroupVersionKind) {
	readTexts(in, text{"group", &kind.Group}, text{"version", &kind.Version}, text{"kind", &kind.Kind})
	return kind
}

func readResource(in *quickjson.Reader) (r metav1.GroupVersionResource) {
	readTexts(in, text{"group", &r.Group}, text{"version", &r.Version}, text{"resource", &r.Resource})
	return r
}

func readUser(in *quickjson.Reader, who *authenticationv1.UserInfo) {
	in.Object(func(key []byte) {
		switch string(key) {
		case "groups":
			who.Groups = in.Texts()
		case "extra":
			who.Extra = readExtra[authenticationv1.ExtraValue](in)
		default:
			readText(in, key, text{"username", &who.Username}, text{"uid", &who.UID})
		}
	})
}

func readSpan(in *quickjson.Reader) span {
	value := in.Skip()
	if string(value) == "null" {
		return span{}
	}
	return span{int64(in.Offset() - len(value)), int64(in.Offset())}
}
