# The Gateway API's kinds for HTTP. They have the standard's fields and defaults, and check less than its own do.
apiVersion: v1
kind: List

parts:
  - &unapproved {api-approved.kubernetes.io: "unapproved, a simulation by minik8s"}
  - &string {type: string}
  - &integer {type: integer}
  - &anything {type: object, x-kubernetes-preserve-unknown-fields: true}
  - &port {type: integer, minimum: 1, maximum: 65535}
  - &hostname {type: string, pattern: '^(\*\.)?[a-z0-9]([-.a-z0-9]*[a-z0-9])?$', maxLength: 253}
  - &gateway-group {type: string, default: gateway.networking.k8s.io}
  - &age {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
  - &conditions
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [type]
    items:
      type: object
      required: [type, status, reason, message, lastTransitionTime]
      properties:
        type: *string
        status: {type: string, enum: ["True", "False", Unknown]}
        reason: *string
        message: *string
        observedGeneration: *integer
        lastTransitionTime: {type: string, format: date-time}
  - &addresses
    type: array
    items:
      type: object
      required: [value]
      properties: {type: {type: string, default: IPAddress}, value: *string}
  - &kinds
    type: array
    items: {type: object, required: [kind], properties: {group: *gateway-group, kind: *string}}
  - &parent
    type: object
    required: [name]
    properties:
      group: *gateway-group
      kind: {type: string, default: Gateway}
      namespace: *string
      name: *string
      sectionName: {type: string, description: The name of one of the Gateway's listeners.}
      port: *port
  - &value-matches
    type: array
    maxItems: 16
    items:
      type: object
      required: [name, value]
      properties:
        type: {type: string, enum: [Exact, RegularExpression], default: Exact}
        name: *string
        value: *string
  - &headers
    type: array
    maxItems: 16
    items: {type: object, required: [name, value], properties: {name: *string, value: *string}}
  - &header-changes
    type: object
    properties: {set: *headers, add: *headers, remove: {type: array, items: *string}}
  - &path-change
    type: object
    required: [type]
    properties:
      type: {type: string, enum: [ReplaceFullPath, ReplacePrefixMatch]}
      replaceFullPath: *string
      replacePrefixMatch: *string
  - &filters
    type: array
    maxItems: 16
    description: Changes to the request or the response. minik8s does not act on mirrors and extensions.
    items:
      type: object
      required: [type]
      properties:
        type:
          type: string
          enum: [RequestHeaderModifier, ResponseHeaderModifier, RequestMirror, RequestRedirect, URLRewrite, ExtensionRef]
        requestHeaderModifier: *header-changes
        responseHeaderModifier: *header-changes
        requestMirror: *anything
        extensionRef: *anything
        urlRewrite: {type: object, properties: {hostname: *hostname, path: *path-change}}
        requestRedirect:
          type: object
          properties:
            scheme: {type: string, enum: [http, https]}
            hostname: *hostname
            port: *port
            path: *path-change
            statusCode: {type: integer, enum: [301, 302], default: 302}
  - &every-path [{path: {type: PathPrefix, value: /}}]

items:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gatewayclasses.gateway.networking.k8s.io, annotations: *unapproved}
    spec:
      group: gateway.networking.k8s.io
      scope: Cluster
      names: {kind: GatewayClass, plural: gatewayclasses, shortNames: [gc], categories: [gateway-api]}
      versions:
        - &gateway-class
          name: v1
          served: true
          storage: true
          subresources: {status: {}}
          additionalPrinterColumns:
            - {name: Controller, type: string, jsonPath: .spec.controllerName}
            - {name: Accepted, type: string, jsonPath: '.status.conditions[?(@.type=="Accepted")].status'}
            - *age
          schema:
            openAPIV3Schema:
              type: object
              description: Names the controller that runs the Gateways of this class.
              required: [spec]
              properties:
                spec:
                  type: object
                  required: [controllerName]
                  properties: {controllerName: *string, description: *string, parametersRef: *anything}
                status: {type: object, properties: {conditions: *conditions}}
        - {<<: *gateway-class, name: v1beta1, storage: false}

  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gateways.gateway.networking.k8s.io, annotations: *unapproved}
    spec:
      group: gateway.networking.k8s.io
      scope: Namespaced
      names: {kind: Gateway, plural: gateways, shortNames: [gtw], categories: [gateway-api]}
      versions:
        - &gateway
          name: v1
          served: true
          storage: true
          subresources: {status: {}}
          additionalPrinterColumns:
            - {name: Class, type: string, jsonPath: .spec.gatewayClassName}
            - {name: Address, type: string, jsonPath: ".status.addresses[*].value"}
            - {name: Programmed, type: string, jsonPath: '.status.conditions[?(@.type=="Programmed")].status'}
            - *age
          schema:
            openAPIV3Schema:
              type: object
              description: A proxy with an address of its own. Routes attach to its listeners.
              required: [spec]
              properties:
                spec:
                  type: object
                  required: [gatewayClassName, listeners]
                  properties:
                    gatewayClassName: *string
                    addresses: *addresses
                    infrastructure: *anything
                    listeners:
                      type: array
                      description: The ports on which it takes requests.
                      minItems: 1
                      maxItems: 64
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [name]
                      items:
                        type: object
                        required: [name, port, protocol]
                        properties:
                          name: *string
                          hostname: *hostname
                          port: *port
                          protocol: {type: string, description: minik8s serves HTTP and HTTPS.}
                          tls:
                            type: object
                            properties:
                              mode: {type: string, enum: [Terminate, Passthrough], default: Terminate}
                              options: {type: object, additionalProperties: *string}
                              certificateRefs:
                                type: array
                                items:
                                  type: object
                                  required: [name]
                                  properties:
                                    group: {type: string, default: ""}
                                    kind: {type: string, default: Secret}
                                    namespace: *string
                                    name: *string
                          allowedRoutes:
                            type: object
                            description: Which routes may attach. By default, those in the Gateway's namespace.
                            default: {namespaces: {from: Same}}
                            properties:
                              kinds: *kinds
                              namespaces:
                                type: object
                                default: {from: Same}
                                properties:
                                  from: {type: string, enum: [All, Selector, Same], default: Same}
                                  selector:
                                    type: object
                                    properties:
                                      matchLabels: {type: object, additionalProperties: *string}
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required: [key, operator]
                                          properties:
                                            key: *string
                                            operator: *string
                                            values: {type: array, items: *string}
                status:
                  type: object
                  properties:
                    addresses: *addresses
                    conditions: *conditions
                    listeners:
                      type: array
                      items:
                        type: object
                        required: [name, conditions]
                        properties:
                          name: *string
                          attachedRoutes: *integer
                          supportedKinds: *kinds
                          conditions: *conditions
        - {<<: *gateway, name: v1beta1, storage: false}

  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: httproutes.gateway.networking.k8s.io, annotations: *unapproved}
    spec:
      group: gateway.networking.k8s.io
      scope: Namespaced
      names: {kind: HTTPRoute, plural: httproutes, categories: [gateway-api]}
      versions:
        - &route
          name: v1
          served: true
          storage: true
          subresources: {status: {}}
          additionalPrinterColumns:
            - {name: Hostnames, type: string, jsonPath: .spec.hostnames}
            - *age
          schema:
            openAPIV3Schema:
              type: object
              description: Sends the requests that reach a Gateway to Services, by host, path and headers.
              required: [spec]
              properties:
                spec:
                  type: object
                  properties:
                    parentRefs: {type: array, maxItems: 32, items: *parent, description: The Gateways to attach to.}
                    hostnames: {type: array, maxItems: 16, items: *hostname}
                    rules:
                      type: array
                      description: The rule with the most specific match gets the request.
                      maxItems: 16
                      default: [{matches: *every-path}]
                      items:
                        type: object
                        properties:
                          name: *string
                          filters: *filters
                          timeouts: {type: object, properties: {request: *string, backendRequest: *string}}
                          matches:
                            type: array
                            description: A request must meet all the conditions of any one of these.
                            maxItems: 64
                            default: *every-path
                            items:
                              type: object
                              properties:
                                path:
                                  type: object
                                  default: {type: PathPrefix, value: /}
                                  properties:
                                    type: {type: string, enum: [Exact, PathPrefix, RegularExpression], default: PathPrefix}
                                    value: {type: string, default: /, maxLength: 1024}
                                method: {type: string, enum: [GET, HEAD, POST, PUT, DELETE, CONNECT, OPTIONS, TRACE, PATCH]}
                                headers: *value-matches
                                queryParams: *value-matches
                          backendRefs:
                            type: array
                            description: The Services that share the requests, in proportion to their weights.
                            maxItems: 16
                            items:
                              type: object
                              required: [name]
                              properties:
                                group: {type: string, default: ""}
                                kind: {type: string, default: Service}
                                namespace: *string
                                name: *string
                                port: *port
                                weight: {type: integer, minimum: 0, maximum: 1000000, default: 1}
                                filters: *filters
                status:
                  type: object
                  properties:
                    parents:
                      type: array
                      items:
                        type: object
                        required: [parentRef, controllerName, conditions]
                        properties: {parentRef: *parent, controllerName: *string, conditions: *conditions}
        - {<<: *route, name: v1beta1, storage: false}

  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: referencegrants.gateway.networking.k8s.io, annotations: *unapproved}
    spec:
      group: gateway.networking.k8s.io
      scope: Namespaced
      names: {kind: ReferenceGrant, plural: referencegrants, shortNames: [refgrant], categories: [gateway-api]}
      versions:
        - name: v1beta1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              description: Lets objects in other namespaces refer to objects in this one.
              required: [spec]
              properties:
                spec:
                  type: object
                  required: [from, to]
                  properties:
                    from:
                      type: array
                      minItems: 1
                      items:
                        type: object
                        required: [group, kind, namespace]
                        properties: {group: *string, kind: *string, namespace: *string}
                    to:
                      type: array
                      minItems: 1
                      items:
                        type: object
                        required: [group, kind]
                        properties: {group: *string, kind: *string, name: *string}
