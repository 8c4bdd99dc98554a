# The class "standard" allows these values in the tenant "storefront".
image: registry.example.com/storefront/web:1
jobImage: busybox:1
taint: pool
runtimeClass: gvisor
priorityClass: batch
team: storefront
storageClass: ssd-fast
serviceType: ClusterIP
host: chart.storefront.apps.example.com
