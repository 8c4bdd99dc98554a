package admission

import (
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
)

// classed has the fields of an Ingress or a Gateway that name its class.
type classed struct {
	Metadata objectKeys `json:"metadata"`
	Spec     struct {
		IngressClass *string `json:"ingressClassName"`
		GatewayClass string  `json:"gatewayClassName"`
	} `json:"spec"`
}

// ingressClasses limits the controllers that a tenant's Ingresses and Gateways are for.
func ingressClasses(r *request) error {
	switch {
	case !r.place.IsTenantNamespace():
		return nil
	case r.resource == ingresses && r.place.Tenant.Spec.Allow.IngressClasses != nil:
		return judge(r, ingressClassFaults)
	case r.resource == gateways && r.place.Tenant.Spec.Allow.GatewayClasses != nil:
		return judge(r, gatewayClassFaults)
	}
	return nil
}

func ingressClassFaults(r *request, ingress *classed) faults {
	tenant := r.place.Tenant
	list := classList{
		"ingress class",
		"ingressClasses",
		tenant.Spec.Allow.IngressClasses,
		tenant.Defaults().IngressClass,
	}
	return r.statedClassFaults(list, ingress.Metadata, networkingv1beta1.AnnotationIngressClass,
		ingress.Spec.IngressClass, r.view.DefaultIngressClass())
}

func gatewayClassFaults(r *request, gateway *classed) faults {
	allowed := r.place.Tenant.Spec.Allow.GatewayClasses
	return r.classFaults(
		classList{kind: "gateway class", field: "gatewayClasses", allowed: allowed}, gateway.Spec.GatewayClass)
}

// fillIngressClass gives an Ingress its tenant's default class, in place of the cluster's.
func fillIngressClass(r *request, p *patch) error {
	if !r.place.IsTenantNamespace() || r.place.Tenant.Defaults().IngressClass == "" {
		return nil
	}
	c, err := decode[classed](r)
	if err != nil {
		return err
	}
	if _, isAnnotated := c.new.Metadata.Annotations[networkingv1beta1.AnnotationIngressClass]; !isAnnotated {
		r.fillClass(p, "ingressClassName", c.new.Spec.IngressClass,
			r.place.Tenant.Defaults().IngressClass, r.view.DefaultIngressClass())
	}
	return nil
}
