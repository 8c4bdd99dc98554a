package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	jsonv2 "github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/retry"

	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/api/wire"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/space"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// maxView bounds the work of applying a patch, which the gateway does itself.
const maxView = 128 << 10

// viewRequest is a request about one organization or project. It acts on the Tenant or the Namespace as the caller.
type viewRequest struct {
	*Gateway
	*request
	*viewKind
	body space.Body
}

// serveStoredView serves the writes. It also serves a get, if the caller may read the stored object: "kubectl apply"
// and "kubectl edit" need its annotations and its resourceVersion.
func (g *Gateway) serveStoredView(r *request) (err error) {
	a := &r.attributes
	v := &viewRequest{Gateway: g, request: r, viewKind: viewKinds[a.Resource]}
	switch asked, _ := formatOf(r.in); {
	case v.viewKind == nil, a.Verb == "list", a.Verb == "watch", a.Verb == "get" && asked.as != "",
		a.APIVersion != v1alpha1.GroupVersion.Version, a.Namespace != "", a.Subresource != "":
		return errNotMine
	case r.view.Caller.Tenant == nil:
		return r.view.Caller.NoTenant
	case a.Verb == "get":
		_, item, err := v.read()
		if err != nil && isDefinite(err) {
			return errNotMine
		}
		return v.answer(http.StatusOK, item, err)
	}
	if v.body, err = r.readBody(); err != nil {
		return err
	} else if len(v.body.Content) > maxView {
		return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", maxView))
	} else if len(v.body.Content) > 0 {
		if v.body, err = space.AsJSON(v.body); err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
	}
	switch {
	case a.Verb == "create" && a.Name == "":
		return v.create()
	case a.Verb == "update" && a.Name != "", a.Verb == "patch" && a.Name != "":
		return v.change()
	case a.Verb == "delete":
		return v.remove()
	}
	return apierrors.NewMethodNotSupported(resourceOf(a), a.Verb)
}

func (v *viewRequest) answer(code int, item *wire.View, err error) error {
	if err == nil {
		v.out.sendJSON(code, item)
	}
	return err
}

func (v *viewRequest) do(verb, realName string, body []byte) (*object, error) {
	options := url.Values{}
	for _, name := range []string{"dryRun", "fieldManager"} {
		if values := v.in.URL.Query()[name]; values != nil && verb != "get" {
			options[name] = values
		}
	}
	return v.run(v.request, errand{verb: verb, resource: v.stored, name: realName, query: options, body: body})
}

// read gives one answer for a missing object and for one that the caller may not know of.
func (v *viewRequest) read() (realName string, _ *wire.View, err error) {
	name := v.attributes.Name
	missing := apierrors.NewNotFound(resourceOf(&v.attributes), name)
	if realName, err = v.realName(v.request, name); err != nil || len(validation.IsDNS1123Label(realName)) > 0 {
		return "", nil, cmp.Or[error](err, missing)
	}
	stored, err := v.do("get", realName, nil)
	if err == nil {
		if item := v.viewOf(v.request, name, stored); item != nil {
			return realName, item, nil
		}
		return "", nil, missing
	} else if apierrors.IsNotFound(err) {
		return "", nil, missing
	}
	return "", nil, err
}

func (v *viewRequest) decode(content []byte) (*wire.View, error) {
	var item wire.View
	if err := jsonv2.Unmarshal(content, &item, jsonv2.RejectUnknownMembers(true)); err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("this is no valid %s: %s", v.kind, jsonfault.Of(err)))
	}
	if item.Kind != v.kind || item.Name != cmp.Or(v.attributes.Name, item.Name) {
		return nil, apierrors.NewBadRequest("the object's kind or name is not that of the URL")
	}
	if len(item.Finalizers)+len(item.OwnerReferences) > 0 {
		return nil, apierrors.NewBadRequest(
			fmt.Sprintf("set finalizers and ownerReferences on the %s instead", v.storedKind))
	}
	return &item, nil
}

func (v *viewRequest) create() error {
	item, err := v.decode(v.body.Content)
	if err != nil {
		return err
	} else if faults := validation.IsDNS1123Label(item.Name); len(faults) > 0 {
		return apierrors.NewBadRequest("metadata.name is invalid: " + faults[0])
	}
	identity, err := v.identity(v.request, item.Name)
	if err != nil {
		return err
	}
	wanted := v.storedPart(v.request, item)
	wanted.TypeMeta = metav1.TypeMeta{APIVersion: v.stored.GroupVersion().String(), Kind: v.storedKind}
	wanted.Name, wanted.Labels = identity.Name, labels.Merge(wanted.Labels, identity.Labels)
	body, err := json.Marshal(wanted)
	if err != nil {
		return err
	}
	stored, err := v.do("create", "", body)
	if apierrors.IsAlreadyExists(err) {
		return apierrors.NewAlreadyExists(resourceOf(&v.attributes), item.Name)
	} else if err != nil {
		return err
	}
	if !v.isDryRun() {
		v.await(v.in.Context(), func(s *tenancy.Snapshot) bool { return v.isReady(s, stored.Name) })
		err = v.place(v.request, v.attributes.User)
	}
	return v.answer(http.StatusCreated, cmp.Or(v.viewOf(v.request, item.Name, stored), item), err)
}

// change sends the difference that the request makes to the view, as a merge patch of the stored object.
func (v *viewRequest) change() error {
	isStale := false
	return retry.OnError(retry.DefaultRetry, func(err error) bool { return apierrors.IsConflict(err) && !isStale },
		func() error {
			realName, before, err := v.read()
			if apierrors.IsNotFound(err) && v.isApply() {
				return v.create()
			} else if err != nil {
				return err
			}
			after, err := v.changed(before)
			if err != nil {
				return err
			}
			from, to := v.storedPart(v.request, before), v.storedPart(v.request, after)
			to.ResourceVersion = cmp.Or(after.ResourceVersion, before.ResourceVersion)
			isStale = to.ResourceVersion != before.ResourceVersion
			patch, err := mergePatch(from, to)
			if err != nil {
				return err
			}
			stored, err := v.do("patch", realName, patch)
			if err != nil {
				return err
			}
			return v.answer(http.StatusOK, cmp.Or(v.viewOf(v.request, before.Name, stored), after), nil)
		})
}

// changed treats an apply as a merge patch: a view has no managed fields.
func (v *viewRequest) changed(before *wire.View) (*wire.View, error) {
	content, err := json.Marshal(before)
	if err != nil {
		return nil, err
	}
	switch patchType := types.PatchType(v.body.ContentType); {
	case v.attributes.Verb == "update":
		content = v.body.Content
	case patchType == types.JSONPatchType:
		var patch jsonpatch.Patch
		if patch, err = jsonpatch.DecodePatch(v.body.Content); err == nil && len(patch) > 100 {
			err = errors.New("it has more than 100 operations")
		} else if err == nil {
			content, err = patch.ApplyWithOptions(content, &jsonpatch.ApplyOptions{AccumulatedCopySizeLimit: maxView})
		}
	case slices.Contains([]types.PatchType{
		types.MergePatchType, types.StrategicMergePatchType, types.ApplyYAMLPatchType,
	}, patchType):
		content, err = jsonpatch.MergePatch(content, v.body.Content)
	default:
		err = errors.New("its Content-Type is not that of a patch")
	}
	if err != nil {
		return nil, apierrors.NewBadRequest("the patch cannot be applied: " + err.Error())
	}
	after, err := v.decode(content)
	if err != nil {
		return nil, err
	}
	// A manifest need not repeat what tenantgate has filled in.
	if after.Spec.Owners == nil {
		after.Spec.Owners = before.Spec.Owners
	}
	for _, key := range []string{v1alpha1.TenantKey, v1alpha1.NameLabel} {
		if value, has := before.Labels[key]; has && after.Labels[key] == "" {
			metav1.SetMetaDataLabel(&after.ObjectMeta, key, value)
		}
	}
	return after, nil
}

func mergePatch(from, to *object) ([]byte, error) {
	// Without this, a patch that removes the last key of a map would remove the keys that the view hides.
	for _, o := range []*object{from, to} {
		metav1.SetMetaDataLabel(&o.ObjectMeta, "", "")
		metav1.SetMetaDataAnnotation(&o.ObjectMeta, "", "")
	}
	before, fromErr := json.Marshal(from)
	after, toErr := json.Marshal(to)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}

func (v *viewRequest) remove() error {
	realName, item, err := v.read()
	if err != nil {
		return err
	}
	if _, err := v.do("delete", realName, v.body.Content); err != nil {
		return err
	}
	return v.answer(http.StatusOK, item, nil)
}
