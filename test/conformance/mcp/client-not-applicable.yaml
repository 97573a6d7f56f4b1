# Client scenarios that run-client.mjs leaves out. Every other one must pass.
- reason: They need a way to authenticate other than a bearer token or a client id and secret.
  scenarios:
    - auth/client-credentials-jwt
    - auth/enterprise-managed-authorization
    - auth/dpop
    - auth/dpop-nonce
    - auth/wif-jwt-bearer
- reason: They test the skills extension, which the client does not support.
  scenarios:
    - sep-2640-client-no-prefetch
    - sep-2640-client-verify-digest
    - sep-2640-client-verify-size
    - sep-2640-client-verify-frontmatter
- reason: >-
    They check the authorization code grant, in which a person signs in through a browser, or the client registration
    that goes with it. The client uses the client credentials grant, with an id and secret that it was given.
  scenarios:
    - auth/metadata-default
    - auth/metadata-var1
    - auth/metadata-var2
    - auth/metadata-var3
    - auth/basic-cimd
    - auth/scope-from-www-authenticate
    - auth/scope-from-scopes-supported
    - auth/scope-omitted-when-undefined
    - auth/scope-step-up
    - auth/scope-retry-limit
    - auth/token-endpoint-auth-basic
    - auth/token-endpoint-auth-post
    - auth/token-endpoint-auth-none
    - auth/2025-03-26-oauth-metadata-backcompat
    - auth/2025-03-26-oauth-endpoint-fallback
    - auth/offline-access-scope
    - auth/offline-access-not-supported
    - auth/authorization-server-migration
    - auth/iss-supported
    - auth/iss-not-advertised
    - auth/iss-supported-missing
    - auth/iss-wrong-issuer
    - auth/iss-unexpected
    - auth/iss-normalized
