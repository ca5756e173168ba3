package main

import (
	"context"

	coordination "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

var (
	scheme     = newScheme()
	codecs     = serializer.NewCodecFactory(scheme)
	parameters = runtime.NewParameterCodec(scheme)
)

func newScheme() *runtime.Scheme {
	s, core := runtime.NewScheme(), schema.GroupVersion{Version: "v1"}
	utilruntime.Must(coordination.AddToScheme(s))
	// The library works on an internal version of each type, and here that is the same one.
	s.AddKnownTypes(schema.GroupVersion{Group: coordination.GroupName, Version: runtime.APIVersionInternal}, &coordination.Lease{}, &coordination.LeaseList{})
	meta.AddToGroupVersion(s, core)
	s.AddUnversionedTypes(core, &meta.Status{}, &meta.APIVersions{}, &meta.APIGroupList{}, &meta.APIGroup{}, &meta.APIResourceList{})
	return s
}

func newStore(etcd string) (*registry.Store, error) {
	resource, rules := coordination.Resource("leases"), strategy{scheme, names.SimpleNameGenerator}
	storage := storagebackend.NewDefaultConfig("/registry", codecs.LegacyCodec(coordination.SchemeGroupVersion))
	storage.Transport.ServerList, storage.EncodeVersioner = []string{"http://" + etcd}, coordination.SchemeGroupVersion
	store := &registry.Store{
		NewFunc:                  func() runtime.Object { return &coordination.Lease{} },
		NewListFunc:              func() runtime.Object { return &coordination.LeaseList{} },
		DefaultQualifiedResource: resource, SingularQualifiedResource: coordination.Resource("lease"),
		CreateStrategy: rules, UpdateStrategy: rules, DeleteStrategy: rules, TableConvertor: rest.NewDefaultTableConvertor(resource),
	}
	return store, store.CompleteWithOptions(&generic.StoreOptions{RESTOptions: generic.RESTOptions{
		StorageConfig: storage.ForResource(resource), Decorator: generic.UndecoratedStorage, ResourcePrefix: "leases", DeleteCollectionWorkers: 1,
	}})
}

// strategy has kube-apiserver's rules for a Lease. Above all, an update must name the version that it replaces.
type strategy struct {
	runtime.ObjectTyper
	names.NameGenerator
}

func (strategy) NamespaceScoped() bool                                     { return true }
func (strategy) AllowCreateOnUpdate(context.Context) bool                  { return true }
func (strategy) AllowUnconditionalUpdate(context.Context) bool             { return false }
func (strategy) Canonicalize(runtime.Object)                               {}
func (strategy) PrepareForCreate(context.Context, runtime.Object)          {}
func (strategy) PrepareForUpdate(_ context.Context, _, _ runtime.Object)   {}
func (strategy) WarningsOnCreate(context.Context, runtime.Object) []string { return nil }

func (strategy) WarningsOnUpdate(_ context.Context, _, _ runtime.Object) []string { return nil }

func (s strategy) ValidateUpdate(ctx context.Context, lease, _ runtime.Object) field.ErrorList {
	return s.Validate(ctx, lease)
}

func (strategy) Validate(_ context.Context, object runtime.Object) field.ErrorList {
	lease, spec := object.(*coordination.Lease), field.NewPath("spec")
	errs := validation.ValidateObjectMeta(&lease.ObjectMeta, true, validation.NameIsDNSSubdomain, field.NewPath("metadata"))
	if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil && *seconds <= 0 {
		errs = append(errs, field.Invalid(spec.Child("leaseDurationSeconds"), *seconds, "must be greater than 0"))
	}
	if n := lease.Spec.LeaseTransitions; n != nil && *n < 0 {
		errs = append(errs, field.Invalid(spec.Child("leaseTransitions"), *n, "must be greater than or equal to 0"))
	}
	return errs
}
