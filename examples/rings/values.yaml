# What differs from site to site. The releases refer to these as ${site:store} and ${site:tills}.
apiVersion: worksync.io/v1alpha1
kind: SiteValues
metadata:
  name: shops
defaults:
  tills: 2
sites:
  east: {store: "004", tills: 3}
  west: {store: "017"}
