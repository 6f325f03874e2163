openapi: 3.0.3
info:
  title: GPU Policy Portal
  version: v1
paths:
  /api/v1/actions/:
    get:
      operationId: actions_list
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: Cluster
      - in: query
        name: kind
        schema:
          type: string
          enum:
          - add-nodes
          - drain
          - limit-nodes
          - remove-node
          - repartition
          - stop
          - time-slice
        description: |-
          Kind

          * `stop` - Stop
          * `repartition` - Repartition
          * `time-slice` - Time-slice
          * `add-nodes` - Add nodes
          * `limit-nodes` - Limit nodes
          * `remove-node` - Remove node
          * `drain` - Drain
      - in: query
        name: mode
        schema:
          type: string
          enum:
          - approve
          - automatic
          - recommend
        description: |-
          * `automatic` - Automatic
          * `approve` - Approve
          * `recommend` - Recommend
      - in: query
        name: name
        schema:
          type: string
      - in: query
        name: namespace
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: policy
        schema:
          type: string
          format: uuid
        description: Policy UUID
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: state
        schema:
          type: array
          items:
            type: string
            enum:
            - blocked
            - done
            - failed
            - pending
            - recommended
            - rejected
            - reverted
            - running
            - scheduled
            - withdrawn
        description: |-
          * `recommended` - Recommended
          * `pending` - Pending
          * `scheduled` - Scheduled
          * `blocked` - Blocked
          * `running` - Running
          * `done` - Done
          * `failed` - Failed
          * `rejected` - Rejected
          * `reverted` - Reverted
          * `withdrawn` - Withdrawn
        explode: true
        style: form
      - in: query
        name: uuid_prefix
        schema:
          type: string
        description: The first digits of its UUID, without hyphens.
      - in: query
        name: workload
        schema:
          type: string
          format: uuid
      - in: query
        name: workspace
        schema:
          type: string
        description: Workspace
      tags:
      - actions
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedActionList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/actions/{uuid}/:
    get:
      operationId: actions_retrieve
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - actions
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Action'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/actions/{uuid}/approve/:
    post:
      operationId: actions_approve_create
      description: Let it run, after one more check on fresh data.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - actions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CommentRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Action'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/actions/{uuid}/reject/:
    post:
      operationId: actions_reject_create
      description: Close it. It is not proposed again for 24 hours.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - actions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CommentRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Action'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/actions/{uuid}/revert/:
    post:
      operationId: actions_revert_create
      description: Have a worker restore what was there. The action is `running` until
        it is `reverted`.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - actions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CommentRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Action'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/actions/{uuid}/snooze/:
    post:
      operationId: actions_snooze_create
      description: Hold it back for a while. A longer snooze stays as it is.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - actions
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SnoozeRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Action'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/apply/:
    post:
      operationId: apply_create
      description: Make the portal match the files. After an error nothing has changed.
        207 means that it stopped midway.
      tags:
      - apply
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ApplyRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Applied'
          description: ''
        '207':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Applied'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/audit/:
    get:
      operationId: audit_list
      description: Every change, by a person, a token or a policy. Newest first.
      parameters:
      - in: query
        name: actor
        schema:
          type: string
        description: Actor
      - in: query
        name: cluster
        schema:
          type: string
        description: Cluster
      - in: query
        name: event
        schema:
          type: string
        description: Event
      - in: query
        name: object_type
        schema:
          type: string
        description: Object type
      - in: query
        name: object_uuid
        schema:
          type: string
          format: uuid
        description: Object UUID
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - in: query
        name: outcome
        schema:
          type: string
          enum:
          - done
          - failed
          - requested
        description: |-
          Outcome

          * `done` - Done
          * `failed` - Failed
          * `requested` - Requested
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: since
        schema:
          type: string
          format: date-time
        description: From
      - in: query
        name: until
        schema:
          type: string
          format: date-time
        description: Before
      - in: query
        name: workspace
        schema:
          type: string
        description: Workspace
      tags:
      - audit
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedEntryList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/audit/{uuid}/:
    get:
      operationId: audit_retrieve
      description: Every change, by a person, a token or a policy. Newest first.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - audit
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Entry'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/audit/{uuid}/revert/:
    post:
      operationId: audit_revert_create
      description: Undo what the entry records. An action on a cluster is undone by
        a worker a moment later.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - audit
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Reverted'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/audit/export/:
    get:
      operationId: audit_export_retrieve
      description: Download every entry that matches the filters.
      parameters:
      - in: query
        name: actor
        schema:
          type: string
        description: Actor
      - in: query
        name: cluster
        schema:
          type: string
        description: Cluster
      - in: query
        name: event
        schema:
          type: string
        description: Event
      - in: query
        name: format
        schema:
          type: string
          enum:
          - csv
          - json
          default: csv
      - in: query
        name: object_type
        schema:
          type: string
        description: Object type
      - in: query
        name: object_uuid
        schema:
          type: string
          format: uuid
        description: Object UUID
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - in: query
        name: outcome
        schema:
          type: string
          enum:
          - done
          - failed
          - requested
        description: |-
          Outcome

          * `done` - Done
          * `failed` - Failed
          * `requested` - Requested
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: since
        schema:
          type: string
          format: date-time
        description: From
      - in: query
        name: until
        schema:
          type: string
          format: date-time
        description: Before
      - in: query
        name: workspace
        schema:
          type: string
        description: Workspace
      tags:
      - audit
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
            application/json:
              schema: {}
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/channels/:
    get:
      operationId: channels_list
      description: For platform admins. A channel's URL is never given back.
      parameters:
      - in: query
        name: enabled
        schema:
          type: boolean
      - in: query
        name: name
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: workspace
        schema:
          type: string
      tags:
      - channels
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedChannelList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: channels_create
      description: For platform admins. A channel's URL is never given back.
      tags:
      - channels
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ChannelRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Channel'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/channels/{uuid}/:
    get:
      operationId: channels_retrieve
      description: For platform admins. A channel's URL is never given back.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - channels
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Channel'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: channels_update
      description: For platform admins. A channel's URL is never given back.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - channels
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ChannelRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Channel'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: channels_partial_update
      description: For platform admins. A channel's URL is never given back.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - channels
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedChannelRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Channel'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: channels_destroy
      description: For platform admins. A channel's URL is never given back.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - channels
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/channels/{uuid}/test/:
    post:
      operationId: channels_test_create
      description: Queue a test message. Its delivery says how it went.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - channels
      security:
      - bearerAuth: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Delivery'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/clusters/:
    get:
      operationId: clusters_list
      description: Workspace roles get only `name`, `observed_at` and `automation_paused`.
      parameters:
      - in: query
        name: automation_paused
        schema:
          type: boolean
      - in: query
        name: name
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: search
        schema:
          type: string
        description: Search
      tags:
      - clusters
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedClusterList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: clusters_create
      description: Workspace roles get only `name`, `observed_at` and `automation_paused`.
      tags:
      - clusters
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ClusterRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Cluster'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/clusters/{name}/:
    get:
      operationId: clusters_retrieve
      description: Workspace roles get only `name`, `observed_at` and `automation_paused`.
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9-]+$
        required: true
      tags:
      - clusters
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Cluster'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: clusters_update
      description: Workspace roles get only `name`, `observed_at` and `automation_paused`.
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9-]+$
        required: true
      tags:
      - clusters
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ClusterRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Cluster'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: clusters_partial_update
      description: Workspace roles get only `name`, `observed_at` and `automation_paused`.
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9-]+$
        required: true
      tags:
      - clusters
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedClusterRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Cluster'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: clusters_destroy
      description: Workspace roles get only `name`, `observed_at` and `automation_paused`.
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9-]+$
        required: true
      tags:
      - clusters
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/clusters/{name}/check/:
    get:
      operationId: clusters_check_retrieve
      description: Check the connection now. It answers 200 also when checks fail,
        and changes nothing.
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9-]+$
        required: true
      tags:
      - clusters
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ConnectionReport'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/clusters/{name}/clear-alarm/:
    post:
      operationId: clusters_clear_alarm_create
      description: Let automatic stops run without approval again.
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9-]+$
        required: true
      tags:
      - clusters
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Cluster'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/clusters/{name}/passes/:
    post:
      operationId: clusters_passes_create
      description: Start a pass that sees everything saved before this call.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - clusters
      security:
      - bearerAuth: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Pass'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/check/:
    post:
      operationId: config_policies_check_create
      description: Try a Determined configuration or a Kubernetes manifest against
        the policies in force.
      tags:
      - config-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConfigCheckRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ConfigVerdict'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/global/experiments/:
    get:
      operationId: config_policies_global_experiments_retrieve
      description: The document, which is empty if none is set. YAML keeps its comments.
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - json
          - yaml
          type: string
          minLength: 1
        description: |-
          Overrides the Accept header.

          * `json` - json
          * `yaml` - yaml
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ConfigDocument'
            application/yaml:
              schema:
                $ref: '#/components/schemas/ConfigDocument'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: config_policies_global_experiments_update
      description: Replace the document.
      parameters:
      - in: query
        name: dry_run
        schema:
          type: boolean
          default: false
        description: Say what would happen, and save nothing.
      - in: query
        name: version
        schema:
          type: integer
          maximum: 2147483647
          minimum: 0
        description: The ETag that the edit is based on, as If-Match also gives it.
          A stale one is a conflict.
      tags:
      - config-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: config_policies_global_experiments_destroy
      description: Remove the document, if there is one. Its versions stay.
      parameters:
      - in: query
        name: version
        schema:
          type: integer
          maximum: 2147483647
          minimum: 0
        description: The ETag that the edit is based on, as If-Match also gives it.
          A stale one is a conflict.
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/global/experiments/effective/:
    get:
      operationId: config_policies_global_experiments_effective_retrieve
      description: What holds here, with each value's source.
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - json
          - yaml
          type: string
          minLength: 1
        description: |-
          Overrides the Accept header.

          * `json` - json
          * `yaml` - yaml
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EffectiveConfig'
            application/yaml:
              schema:
                $ref: '#/components/schemas/EffectiveConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/global/experiments/restore/:
    post:
      operationId: config_policies_global_experiments_restore_create
      description: Save an earlier version again, as a new one.
      tags:
      - config-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConfigRestoreRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/global/experiments/versions/:
    get:
      operationId: config_policies_global_experiments_versions_list
      description: Every save and delete, newest first.
      parameters:
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedConfigVersionList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/global/tasks/:
    get:
      operationId: config_policies_global_tasks_retrieve
      description: The document, which is empty if none is set. YAML keeps its comments.
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - json
          - yaml
          type: string
          minLength: 1
        description: |-
          Overrides the Accept header.

          * `json` - json
          * `yaml` - yaml
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ConfigDocument'
            application/yaml:
              schema:
                $ref: '#/components/schemas/ConfigDocument'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: config_policies_global_tasks_update
      description: Replace the document.
      parameters:
      - in: query
        name: dry_run
        schema:
          type: boolean
          default: false
        description: Say what would happen, and save nothing.
      - in: query
        name: version
        schema:
          type: integer
          maximum: 2147483647
          minimum: 0
        description: The ETag that the edit is based on, as If-Match also gives it.
          A stale one is a conflict.
      tags:
      - config-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: config_policies_global_tasks_destroy
      description: Remove the document, if there is one. Its versions stay.
      parameters:
      - in: query
        name: version
        schema:
          type: integer
          maximum: 2147483647
          minimum: 0
        description: The ETag that the edit is based on, as If-Match also gives it.
          A stale one is a conflict.
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/global/tasks/effective/:
    get:
      operationId: config_policies_global_tasks_effective_retrieve
      description: What holds here, with each value's source.
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - json
          - yaml
          type: string
          minLength: 1
        description: |-
          Overrides the Accept header.

          * `json` - json
          * `yaml` - yaml
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EffectiveConfig'
            application/yaml:
              schema:
                $ref: '#/components/schemas/EffectiveConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/global/tasks/restore/:
    post:
      operationId: config_policies_global_tasks_restore_create
      description: Save an earlier version again, as a new one.
      tags:
      - config-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConfigRestoreRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/global/tasks/versions/:
    get:
      operationId: config_policies_global_tasks_versions_list
      description: Every save and delete, newest first.
      parameters:
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedConfigVersionList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/workspaces/{name}/experiments/:
    get:
      operationId: config_policies_workspaces_experiments_retrieve
      description: The document, which is empty if none is set. YAML keeps its comments.
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - json
          - yaml
          type: string
          minLength: 1
        description: |-
          Overrides the Accept header.

          * `json` - json
          * `yaml` - yaml
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ConfigDocument'
            application/yaml:
              schema:
                $ref: '#/components/schemas/ConfigDocument'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: config_policies_workspaces_experiments_update
      description: Replace the document.
      parameters:
      - in: query
        name: dry_run
        schema:
          type: boolean
          default: false
        description: Say what would happen, and save nothing.
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: query
        name: version
        schema:
          type: integer
          maximum: 2147483647
          minimum: 0
        description: The ETag that the edit is based on, as If-Match also gives it.
          A stale one is a conflict.
      tags:
      - config-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: config_policies_workspaces_experiments_destroy
      description: Remove the document, if there is one. Its versions stay.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: query
        name: version
        schema:
          type: integer
          maximum: 2147483647
          minimum: 0
        description: The ETag that the edit is based on, as If-Match also gives it.
          A stale one is a conflict.
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/workspaces/{name}/experiments/effective/:
    get:
      operationId: config_policies_workspaces_experiments_effective_retrieve
      description: What holds here, with each value's source.
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - json
          - yaml
          type: string
          minLength: 1
        description: |-
          Overrides the Accept header.

          * `json` - json
          * `yaml` - yaml
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EffectiveConfig'
            application/yaml:
              schema:
                $ref: '#/components/schemas/EffectiveConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/workspaces/{name}/experiments/restore/:
    post:
      operationId: config_policies_workspaces_experiments_restore_create
      description: Save an earlier version again, as a new one.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - config-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConfigRestoreRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/workspaces/{name}/experiments/versions/:
    get:
      operationId: config_policies_workspaces_experiments_versions_list
      description: Every save and delete, newest first.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedConfigVersionList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/workspaces/{name}/tasks/:
    get:
      operationId: config_policies_workspaces_tasks_retrieve
      description: The document, which is empty if none is set. YAML keeps its comments.
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - json
          - yaml
          type: string
          minLength: 1
        description: |-
          Overrides the Accept header.

          * `json` - json
          * `yaml` - yaml
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ConfigDocument'
            application/yaml:
              schema:
                $ref: '#/components/schemas/ConfigDocument'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: config_policies_workspaces_tasks_update
      description: Replace the document.
      parameters:
      - in: query
        name: dry_run
        schema:
          type: boolean
          default: false
        description: Say what would happen, and save nothing.
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: query
        name: version
        schema:
          type: integer
          maximum: 2147483647
          minimum: 0
        description: The ETag that the edit is based on, as If-Match also gives it.
          A stale one is a conflict.
      tags:
      - config-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/ConfigDocumentRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: config_policies_workspaces_tasks_destroy
      description: Remove the document, if there is one. Its versions stay.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: query
        name: version
        schema:
          type: integer
          maximum: 2147483647
          minimum: 0
        description: The ETag that the edit is based on, as If-Match also gives it.
          A stale one is a conflict.
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/workspaces/{name}/tasks/effective/:
    get:
      operationId: config_policies_workspaces_tasks_effective_retrieve
      description: What holds here, with each value's source.
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - json
          - yaml
          type: string
          minLength: 1
        description: |-
          Overrides the Accept header.

          * `json` - json
          * `yaml` - yaml
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EffectiveConfig'
            application/yaml:
              schema:
                $ref: '#/components/schemas/EffectiveConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/workspaces/{name}/tasks/restore/:
    post:
      operationId: config_policies_workspaces_tasks_restore_create
      description: Save an earlier version again, as a new one.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      tags:
      - config-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConfigRestoreRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedConfig'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/config-policies/workspaces/{name}/tasks/versions/:
    get:
      operationId: config_policies_workspaces_tasks_versions_list
      description: Every save and delete, newest first.
      parameters:
      - in: path
        name: name
        schema:
          type: string
        required: true
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      tags:
      - config-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedConfigVersionList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/deliveries/:
    get:
      operationId: deliveries_list
      description: Messages, sent or not. Workspace roles see those for their own
        workspaces.
      parameters:
      - in: query
        name: action
        schema:
          type: string
          format: uuid
      - in: query
        name: channel
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: state
        schema:
          type: string
          enum:
          - dropped
          - failed
          - queued
          - sent
        description: |-
          * `queued` - Queued
          * `sent` - Sent
          * `failed` - Failed
          * `dropped` - Dropped
      - in: query
        name: topic
        schema:
          type: string
          enum:
          - alarm
          - failure
          - notice
          - put_back
          - stopped
          - test
          - waiting
        description: |-
          * `notice` - Notice
          * `stopped` - Stopped
          * `put_back` - Put back
          * `waiting` - Waiting for approval
          * `failure` - Failure
          * `alarm` - Alarm
          * `test` - Test
      tags:
      - deliveries
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedDeliveryList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/deliveries/{uuid}/:
    get:
      operationId: deliveries_retrieve
      description: Messages, sent or not. Workspace roles see those for their own
        workspaces.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - deliveries
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Delivery'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/export/:
    get:
      operationId: export_retrieve
      description: Workspaces, queues and every policy as YAML, without credentials.
      tags:
      - export
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Exported'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/gpu-policies/:
    get:
      operationId: gpu_policies_list
      parameters:
      - in: query
        name: kind
        schema:
          type: string
          enum:
          - Autoscaling
          - Burst
          - ScaleToZero
          - Sharing
        description: |-
          Kind

          * `Sharing` - Sharing
          * `Autoscaling` - Autoscaling
          * `ScaleToZero` - ScaleToZero
          * `Burst` - Burst
      - in: query
        name: mode
        schema:
          type: string
          enum:
          - Approve
          - Automatic
          - Recommend
        description: |-
          Mode

          * `Recommend` - Recommend
          * `Approve` - Approve
          * `Automatic` - Automatic
      - in: query
        name: name
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: paused
        schema:
          type: boolean
          enum:
          - 'false'
          - 'true'
        description: |-
          State

          * `false` - Active
          * `true` - Paused
      - in: query
        name: search
        schema:
          type: string
        description: Search
      tags:
      - gpu-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedGpuPolicyList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: gpu_policies_create
      parameters:
      - in: query
        name: note
        schema:
          type: string
          default: ''
          maxLength: 1000
      tags:
      - gpu-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GpuPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/gpu-policies/{uuid}/:
    get:
      operationId: gpu_policies_retrieve
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - gpu-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GpuPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: gpu_policies_update
      description: Replace the manifest. Its name and `spec.kind` stay as they are.
      parameters:
      - in: query
        name: note
        schema:
          type: string
          default: ''
          maxLength: 1000
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - gpu-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GpuPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: gpu_policies_destroy
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - gpu-policies
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/gpu-policies/{uuid}/diff/:
    get:
      operationId: gpu_policies_diff_retrieve
      parameters:
      - in: query
        name: new
        schema:
          type: integer
          maximum: 2147483647
          minimum: 1
        description: The current version by default.
      - in: query
        name: old
        schema:
          type: integer
          maximum: 2147483647
          minimum: 1
        required: true
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - gpu-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GpuPolicyDiff'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/gpu-policies/{uuid}/pause/:
    post:
      operationId: gpu_policies_pause_create
      description: Withdraw its open actions, and propose no more. What it has stopped
        still wakes.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - gpu-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GpuPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/gpu-policies/{uuid}/preview/:
    post:
      operationId: gpu_policies_preview_create
      description: The same for a saved policy, or for the manifest that is sent in
        its place.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - gpu-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GpuPolicyPreview'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/gpu-policies/{uuid}/resume/:
    post:
      operationId: gpu_policies_resume_create
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - gpu-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GpuPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/gpu-policies/{uuid}/rollback/:
    post:
      operationId: gpu_policies_rollback_create
      description: Save an earlier manifest as a new version.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - gpu-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GpuPolicyRollbackRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GpuPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/gpu-policies/{uuid}/versions/:
    get:
      operationId: gpu_policies_versions_list
      description: Newest first.
      parameters:
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - gpu-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedGpuPolicyVersionList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/gpu-policies/foreign/:
    get:
      operationId: gpu_policies_foreign_retrieve
      description: The GpuPolicy resources in the clusters that the portal did not
        make.
      tags:
      - gpu-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ForeignPolicies'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/gpu-policies/import/:
    post:
      operationId: gpu_policies_import_create
      description: Make a policy of one of those, for its own cluster. The portal
        keeps the resource from then on.
      tags:
      - gpu-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GpuPolicyImportRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GpuPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/gpu-policies/preview/:
    post:
      operationId: gpu_policies_preview_new
      description: What this manifest would stop now, and what it would spare and
        why. Nothing is saved.
      tags:
      - gpu-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/GpuPolicyRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GpuPolicyPreview'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/group-mappings/:
    get:
      operationId: group_mappings_list
      description: The roles of the identity provider's groups. A change applies to
        their members at once.
      parameters:
      - in: query
        name: group
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: role
        schema:
          type: string
          enum:
          - approver
          - platform_admin
          - viewer
          - workspace_admin
          - workspace_member
        description: |-
          Role

          * `platform_admin` - Platform admin
          * `approver` - Approver
          * `viewer` - Viewer
          * `workspace_admin` - Workspace admin
          * `workspace_member` - Workspace member
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: workspace
        schema:
          type: string
        description: Workspace
      tags:
      - group-mappings
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedGroupMappingList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: group_mappings_create
      description: The roles of the identity provider's groups. A change applies to
        their members at once.
      tags:
      - group-mappings
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GroupMappingRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GroupMapping'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/group-mappings/{uuid}/:
    get:
      operationId: group_mappings_retrieve
      description: The roles of the identity provider's groups. A change applies to
        their members at once.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - group-mappings
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GroupMapping'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: group_mappings_update
      description: The roles of the identity provider's groups. A change applies to
        their members at once.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - group-mappings
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GroupMappingRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GroupMapping'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: group_mappings_partial_update
      description: The roles of the identity provider's groups. A change applies to
        their members at once.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - group-mappings
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedGroupMappingRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GroupMapping'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: group_mappings_destroy
      description: The roles of the identity provider's groups. A change applies to
        their members at once.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - group-mappings
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/impact/:
    post:
      operationId: impact_create
      description: |-
        What a request would newly let automation stop, evict or buy. Nothing is saved.

        If that request would be refused, the reply is its refusal.
      tags:
      - impact
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ImpactRequestRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Impact'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/jobs/:
    get:
      operationId: jobs_list
      parameters:
      - in: query
        name: cause
        schema:
          type: string
          enum:
          - config_rejected
          - gang_does_not_fit
          - higher_priority
          - namespace_quota
          - never_fits
          - no_allocate
          - no_matching_node
          - overcommitted
          - queue_cap
          - queue_closed
          - queue_missing
          - queue_not_ready
          - queue_share
          - scheduler_down
          - scheduler_missing
          - starting
          - unknown
        description: |-
          Cause of waiting

          * `scheduler_missing` - No such scheduler
          * `scheduler_down` - Scheduler down
          * `no_allocate` - Scheduler places nothing
          * `queue_missing` - Queue missing
          * `queue_closed` - Queue closed
          * `queue_not_ready` - Queue not ready
          * `no_matching_node` - No matching node
          * `never_fits` - Could never fit
          * `queue_cap` - Over the queue's cap
          * `namespace_quota` - Over a namespace quota
          * `gang_does_not_fit` - No room on the nodes
          * `queue_share` - Over the queue's share
          * `higher_priority` - Behind higher priority
          * `overcommitted` - Cluster spoken for
          * `starting` - Starting
          * `config_rejected` - Configuration rejected
          * `unknown` - Unknown cause
      - in: query
        name: cluster
        schema:
          type: string
        description: Cluster
      - in: query
        name: name
        schema:
          type: string
        description: Name
      - in: query
        name: namespace
        schema:
          type: string
        description: Namespace
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: queue
        schema:
          type: string
        description: Queue
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: status
        schema:
          type: string
          enum:
          - aborted
          - completed
          - failed
          - pending
          - running
          - terminated
        description: |-
          Status

          * `pending` - Pending
          * `running` - Running
          * `aborted` - Aborted
          * `completed` - Completed
          * `failed` - Failed
          * `terminated` - Terminated
      - in: query
        name: workspace
        schema:
          type: string
        description: Workspace
      tags:
      - jobs
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedJobList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/jobs/{uuid}/:
    get:
      operationId: jobs_retrieve
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - jobs
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/jobs/{uuid}/diagnosis/:
    get:
      operationId: jobs_diagnosis_retrieve
      description: Why it waits, as of the last pass.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - jobs
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Diagnosis'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/me/:
    get:
      operationId: me_retrieve
      description: The user whose token this is.
      tags:
      - me
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/me/password/:
    post:
      operationId: me_password_create
      description: Change the caller's password. This signs them out of every browser.
      tags:
      - me
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PasswordRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '429':
          $ref: '#/components/responses/TooManyAttempts'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/node-groups/:
    get:
      operationId: node_groups_list
      description: What can supply nodes. Passes discover them, so they cannot be
        created or deleted. For platform roles.
      parameters:
      - in: query
        name: capacity_type
        schema:
          type: string
          enum:
          - on-demand
          - spot
        description: |-
          Capacity

          * `spot` - Spot
          * `on-demand` - On-demand
      - in: query
        name: cluster
        schema:
          type: string
        description: Cluster
      - in: query
        name: gone
        schema:
          type: boolean
      - in: query
        name: location
        schema:
          type: string
      - in: query
        name: name
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: pool
        schema:
          type: string
      - in: query
        name: priced
        schema:
          type: boolean
      - in: query
        name: provider
        schema:
          type: string
          enum:
          - cluster-api
          - karpenter
          - none
        description: |-
          Provider

          * `cluster-api` - Cluster API
          * `karpenter` - Karpenter
          * `none` - None
      - in: query
        name: search
        schema:
          type: string
        description: Search
      tags:
      - node-groups
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedNodeGroupList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/node-groups/{uuid}/:
    get:
      operationId: node_groups_retrieve
      description: What can supply nodes. Passes discover them, so they cannot be
        created or deleted. For platform roles.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - node-groups
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NodeGroup'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: node_groups_partial_update
      description: What can supply nodes. Passes discover them, so they cannot be
        created or deleted. For platform roles.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - node-groups
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedNodeGroupRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NodeGroup'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/node-groups/export/:
    get:
      operationId: node_groups_export_retrieve
      description: The prices, as a file that can be edited and imported.
      parameters:
      - in: query
        name: capacity_type
        schema:
          type: string
          enum:
          - on-demand
          - spot
        description: |-
          Capacity

          * `spot` - Spot
          * `on-demand` - On-demand
      - in: query
        name: cluster
        schema:
          type: string
        description: Cluster
      - in: query
        name: gone
        schema:
          type: boolean
      - in: query
        name: location
        schema:
          type: string
      - in: query
        name: name
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - in: query
        name: pool
        schema:
          type: string
      - in: query
        name: priced
        schema:
          type: boolean
      - in: query
        name: provider
        schema:
          type: string
          enum:
          - cluster-api
          - karpenter
          - none
        description: |-
          Provider

          * `cluster-api` - Cluster API
          * `karpenter` - Karpenter
          * `none` - None
      - in: query
        name: search
        schema:
          type: string
        description: Search
      tags:
      - node-groups
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/node-groups/import/:
    post:
      operationId: node_groups_import_create
      description: Set prices from a CSV file. One bad row imports nothing.
      parameters:
      - in: query
        name: dry_run
        schema:
          type: boolean
          default: false
        description: Say what would change, and save nothing.
      tags:
      - node-groups
      requestBody:
        content:
          text/csv:
            schema:
              type: string
              format: binary
          application/json:
            schema:
              $ref: '#/components/schemas/PriceFileRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PriceImport'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/nodes/:
    get:
      operationId: nodes_list
      description: Nodes with GPUs, as of the last pass. For platform roles.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: Cluster
      - in: query
        name: group
        schema:
          type: string
        description: Node group
      - in: query
        name: group_uuid
        schema:
          type: string
          format: uuid
      - in: query
        name: name
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: pool
        schema:
          type: string
        description: Pool
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: sharing
        schema:
          type: string
          enum:
          - mig
          - time-sliced
          - vgpu
          - whole
        description: |-
          Cards

          * `whole` - Whole
          * `mig` - MIG
          * `time-sliced` - Time-sliced
          * `vgpu` - vGPU
      - in: query
        name: state
        schema:
          type: string
          enum:
          - leaving
          - ready
          - unavailable
        description: |-
          State

          * `ready` - Ready
          * `unavailable` - Unavailable
          * `leaving` - Leaving
      tags:
      - nodes
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedNodeList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/nodes/{uuid}/:
    get:
      operationId: nodes_retrieve
      description: Nodes with GPUs, as of the last pass. For platform roles.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - nodes
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Node'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/overview/:
    get:
      operationId: overview_retrieve
      description: GPUs by use, counts of actions and policies, and what is worth
        mending.
      tags:
      - overview
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Overview'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/passes/:
    get:
      operationId: passes_list
      description: 'For platform roles: a pass''s errors may name any workspace''s
        workloads.'
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: state
        schema:
          type: string
          enum:
          - done
          - failed
          - queued
          - running
        description: |-
          * `queued` - Queued
          * `running` - Running
          * `done` - Done
          * `failed` - Failed
      tags:
      - passes
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedPassList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/passes/{uuid}/:
    get:
      operationId: passes_retrieve
      description: 'For platform roles: a pass''s errors may name any workspace''s
        workloads.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - passes
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Pass'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/policy-rules/:
    get:
      operationId: policy_rules_list
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: query
        name: name
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: policy
        schema:
          type: string
        description: Policy
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: tag
        schema:
          type: string
        description: Tag
      tags:
      - policy-rules
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedPolicyRuleList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: policy_rules_create
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      tags:
      - policy-rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PolicyRule'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/policy-rules/{uuid}/:
    get:
      operationId: policy_rules_retrieve
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - policy-rules
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PolicyRule'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: policy_rules_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - policy-rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PolicyRule'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: policy_rules_partial_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - policy-rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedPolicyRuleRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/PatchedPolicyRuleRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/PatchedPolicyRuleRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/PatchedPolicyRuleRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PolicyRule'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: policy_rules_destroy
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - policy-rules
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/policy-rules/{uuid}/preview/:
    post:
      operationId: policy_rules_preview_create
      description: The same for a saved rule, with any changes given.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - policy-rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RulePreview'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/policy-rules/preview/:
    post:
      operationId: policy_rules_preview_new
      description: The workloads that this rule would match now. Nothing is saved.
      tags:
      - policy-rules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/PolicyRuleRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RulePreview'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/priority/:
    get:
      operationId: priority_retrieve
      description: The two switches, the defaults, and the names and values of the
        two levels.
      tags:
      - priority
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Priority'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: priority_partial_update
      description: The two switches, the defaults, and the names and values of the
        two levels.
      tags:
      - priority
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedPriorityRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Priority'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/priority/options/:
    get:
      operationId: priority_options_retrieve
      description: What a form that creates a workload should offer.
      parameters:
      - in: query
        name: gpu
        schema:
          type: boolean
          default: true
        description: Whether the workload asks for GPUs.
      - in: query
        name: type
        schema:
          enum:
          - container_instance
          - training_job
          - inference_service
          - fine_tuning_job
          - custom_service
          type: string
          minLength: 1
        description: |-
          * `container_instance` - Container instance
          * `training_job` - Training job
          * `inference_service` - Inference service
          * `fine_tuning_job` - Fine-tuning job
          * `custom_service` - Custom service
      tags:
      - priority
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PriorityOptions'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/priority/ranking/:
    get:
      operationId: priority_ranking_retrieve
      description: Who can evict whom. Clusters that rank alike share a ranking.
      tags:
      - priority
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PriorityRankings'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/projects/:
    get:
      operationId: projects_list
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: query
        name: name
        schema:
          type: string
      - in: query
        name: namespace
        schema:
          type: string
        description: Namespace
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: workspace
        schema:
          type: string
        description: Workspace
      tags:
      - projects
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedProjectList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: projects_create
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ProjectRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Project'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/projects/{uuid}/:
    get:
      operationId: projects_retrieve
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - projects
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Project'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: projects_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ProjectRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Project'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: projects_partial_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - projects
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedProjectRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Project'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: projects_destroy
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - projects
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/queues/:
    get:
      operationId: queues_list
      description: Syncs with each cluster first. One that does not answer within
        2 seconds has its queues marked `stale`.
      parameters:
      - in: query
        name: alias
        schema:
          type: string
      - in: query
        name: cluster
        schema:
          type: string
      - in: query
        name: name
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: recyclable
        schema:
          type: boolean
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: state
        schema:
          type: string
          enum:
          - closed
          - closing
          - not_ready
          - open
          - unknown
        description: |-
          Status

          * `open` - Open
          * `closing` - Closing
          * `closed` - Closed
          * `unknown` - Unknown
          * `not_ready` - Not ready
      - in: query
        name: weight
        schema:
          type: integer
      - in: query
        name: workspace
        schema:
          type: string
        description: The queues that name this workspace.
      tags:
      - queues
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedQueueList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: queues_create
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      tags:
      - queues
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/QueueRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queue'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/queues/{uuid}/:
    get:
      operationId: queues_retrieve
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - queues
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queue'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: queues_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - queues
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/QueueRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queue'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: queues_partial_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - queues
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedQueueRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queue'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: queues_destroy
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - queues
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/queues/{uuid}/close/:
    post:
      operationId: queues_close_create
      description: Refuse new jobs. What runs carries on. 202 means that Volcano's
        controller has not yet acted.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - queues
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queue'
          description: ''
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queue'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/queues/{uuid}/open/:
    post:
      operationId: queues_open_create
      description: Let it take jobs again. 202 means that Volcano's controller has
        not yet acted on the Command.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - queues
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queue'
          description: ''
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queue'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/queues/{uuid}/preview/:
    post:
      operationId: queues_preview_create
      description: The same for changes to a queue.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - queues
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/QueueRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Shares'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/queues/preview/:
    post:
      operationId: queues_preview_new
      description: Each queue's share of the GPUs now, and with this one added. Nothing
        is saved.
      tags:
      - queues
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/QueueRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Shares'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/recycle-strategies/:
    get:
      operationId: recycle_strategies_list
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: query
        name: enabled
        schema:
          type: boolean
      - in: query
        name: mode
        schema:
          type: string
          enum:
          - approve
          - automatic
          - recommend
        description: |-
          * `automatic` - Automatic
          * `approve` - Approve
          * `recommend` - Recommend
      - in: query
        name: name
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: project
        schema:
          type: string
      - in: query
        name: scope
        schema:
          type: string
          enum:
          - container_instance
          - fine_tuning_job
          - inference_service
          - training_job
        description: |-
          Scope

          * `container_instance` - Container instance
          * `training_job` - Training job
          * `inference_service` - Inference service
          * `fine_tuning_job` - Fine-tuning job
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: type
        schema:
          type: string
          enum:
          - platform
          - project
          - workspace
        description: |-
          Type

          * `platform` - Platform
          * `workspace` - Workspace
          * `project` - Project
      - in: query
        name: workspace
        schema:
          type: string
      tags:
      - recycle-strategies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedStrategyList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: recycle_strategies_create
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      tags:
      - recycle-strategies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/StrategyRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Strategy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/recycle-strategies/{uuid}/:
    get:
      operationId: recycle_strategies_retrieve
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - recycle-strategies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Strategy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: recycle_strategies_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - recycle-strategies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/StrategyRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Strategy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: recycle_strategies_partial_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - recycle-strategies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedStrategyRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Strategy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: recycle_strategies_destroy
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - recycle-strategies
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/recycle-strategies/{uuid}/preview/:
    post:
      operationId: recycle_strategies_preview_create
      description: The same for a saved strategy, with any changes given.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - recycle-strategies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/StrategyRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Preview'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/recycle-strategies/preview/:
    post:
      operationId: recycle_strategies_preview_new
      description: What this strategy would stop now, and what it would spare and
        why. Nothing is saved.
      tags:
      - recycle-strategies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/StrategyRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Preview'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/replays/:
    get:
      operationId: replays_list
      parameters:
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      tags:
      - replays
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedReplayList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: replays_create
      description: Run a policy over the past. Read the replay again until its state
        is done or failed.
      tags:
      - replays
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReplayRequestRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReplayDetail'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/replays/{uuid}/:
    get:
      operationId: replays_retrieve
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - replays
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReplayDetail'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: replays_destroy
      description: Also calls off one that has not finished.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - replays
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/reports/:
    get:
      operationId: reports_retrieve
      description: GPU-hours and their cost.
      parameters:
      - in: query
        name: by
        schema:
          type: string
          enum:
          - cluster
          - day
          - gpu_model
          - project
          - queue
          - workspace
          default: day
      - in: query
        name: cluster
        schema:
          type: string
      - in: query
        name: end
        schema:
          type: string
          format: date
        description: The last day. Today by default.
      - in: query
        name: gpu_model
        schema:
          type: string
      - in: query
        name: project
        schema:
          type: string
      - in: query
        name: queue
        schema:
          type: string
      - in: query
        name: start
        schema:
          type: string
          format: date
        description: By default, the report covers 14 days.
      - in: query
        name: workspace
        schema:
          type: string
      tags:
      - reports
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Report'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/reports/export/:
    get:
      operationId: reports_export_retrieve
      description: The report's rows as CSV.
      parameters:
      - in: query
        name: by
        schema:
          type: string
          enum:
          - cluster
          - day
          - gpu_model
          - project
          - queue
          - workspace
          default: day
      - in: query
        name: cluster
        schema:
          type: string
      - in: query
        name: end
        schema:
          type: string
          format: date
        description: The last day. Today by default.
      - in: query
        name: gpu_model
        schema:
          type: string
      - in: query
        name: project
        schema:
          type: string
      - in: query
        name: queue
        schema:
          type: string
      - in: query
        name: start
        schema:
          type: string
          format: date
        description: By default, the report covers 14 days.
      - in: query
        name: workspace
        schema:
          type: string
      tags:
      - reports
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/:
    get:
      operationId: scheduling_policies_list
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
      - in: query
        name: enabled
        schema:
          type: boolean
      - in: query
        name: name
        schema:
          type: string
      - in: query
        name: namespace
        schema:
          type: string
        description: Namespace
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: volcano_version
        schema:
          type: string
          title: Volcano version template
          enum:
          - '1.10'
          - '1.11'
          - '1.12'
          - '1.13'
          - '1.14'
          - '1.15'
          - '1.7'
          - '1.8'
          - '1.9'
        description: |-
          Volcano Version Template

          * `1.7` - 1.7
          * `1.8` - 1.8
          * `1.9` - 1.9
          * `1.10` - 1.10
          * `1.11` - 1.11
          * `1.12` - 1.12
          * `1.13` - 1.13
          * `1.14` - 1.14
          * `1.15` - 1.15
      tags:
      - scheduling-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedSchedulingPolicyList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: scheduling_policies_create
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      tags:
      - scheduling-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SchedulingPolicyRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingPolicyRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingPolicyRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/SchedulingPolicyRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/{uuid}/:
    get:
      operationId: scheduling_policies_retrieve
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: scheduling_policies_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SchedulingPolicyRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingPolicyRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingPolicyRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/SchedulingPolicyRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: scheduling_policies_partial_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedSchedulingPolicyRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/PatchedSchedulingPolicyRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/PatchedSchedulingPolicyRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/PatchedSchedulingPolicyRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: scheduling_policies_destroy
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/{uuid}/adopt/:
    post:
      operationId: scheduling_policies_adopt_create
      description: Make a change from outside the portal the policy's new version.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SchedulingAdoptRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingAdoptRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingAdoptRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/SchedulingAdoptRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/{uuid}/diff/:
    get:
      operationId: scheduling_policies_diff_retrieve
      description: Between two versions. By default, `to` is the current one.
      parameters:
      - in: query
        name: from
        schema:
          type: integer
        required: true
      - in: query
        name: to
        schema:
          type: integer
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingDiff'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/{uuid}/disable/:
    post:
      operationId: scheduling_policies_disable_create
      description: Restore what the ConfigMap held before the portal's first write.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SchedulingDisableRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingDisableRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingDisableRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/SchedulingDisableRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/{uuid}/enable/:
    post:
      operationId: scheduling_policies_enable_create
      description: Write the scheduler's ConfigMap, and disable the policy that was
        enabled there.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SchedulingEnableRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingEnableRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingEnableRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/SchedulingEnableRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/{uuid}/plan/:
    get:
      operationId: scheduling_policies_plan_retrieve
      description: 'What enabling would do: the scheduler, who else it serves, and
        the diff against what is live.'
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingPlan'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/{uuid}/reapply/:
    post:
      operationId: scheduling_policies_reapply_create
      description: Write the policy over a change from outside the portal. Disabling
        then restores that change.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SchedulingReapplyRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingReapplyRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingReapplyRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/SchedulingReapplyRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/{uuid}/rollback/:
    post:
      operationId: scheduling_policies_rollback_create
      description: Make a new version from an earlier one. If the policy is enabled,
        it is applied.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SchedulingRollbackRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingRollbackRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingRollbackRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/SchedulingRollbackRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingPolicy'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/{uuid}/status/:
    get:
      operationId: scheduling_policies_status_retrieve
      description: Whether the ConfigMap still holds the policy, and whether the scheduler
        has loaded it.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingStatus'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/{uuid}/versions/:
    get:
      operationId: scheduling_policies_versions_list
      description: Newest first.
      parameters:
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - scheduling-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedSchedulingVersionList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/check/:
    post:
      operationId: scheduling_policies_check_create
      description: Check a configuration as saving would. Nothing is saved.
      tags:
      - scheduling-policies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SchedulingTemplateRequest'
          application/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingTemplateRequest'
          text/yaml:
            schema:
              $ref: '#/components/schemas/SchedulingTemplateRequest'
          application/x-yaml:
            schema:
              $ref: '#/components/schemas/SchedulingTemplateRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SchedulingChecked'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/live/:
    get:
      operationId: scheduling_policies_live_list
      description: What each scheduler's ConfigMap holds now. To import one, create
        a policy with its config.
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
      tags:
      - scheduling-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: '#/components/schemas/SchedulingLive'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/scheduling-policies/templates/:
    get:
      operationId: scheduling_policies_templates_list
      description: The configuration that each version of Volcano ships with.
      tags:
      - scheduling-policies
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: '#/components/schemas/SchedulingTemplate'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/settings/:
    get:
      operationId: settings_retrieve
      description: The pause switch, the brakes, and how config policies apply.
      tags:
      - settings
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Settings'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: settings_partial_update
      description: The pause switch, the brakes, and how config policies apply.
      tags:
      - settings
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedSettingsRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Settings'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/status/:
    get:
      operationId: status_retrieve
      description: Workers, beat and each cluster's last pass. For platform roles.
      tags:
      - status
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PortalStatus'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/tokens/:
    get:
      operationId: tokens_list
      description: The caller's own tokens. Platform admins manage everyone's.
      parameters:
      - in: query
        name: name
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: read_only
        schema:
          type: boolean
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: user
        schema:
          type: string
        description: User
      tags:
      - tokens
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedTokenList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: tokens_create
      description: The caller's own tokens. Platform admins manage everyone's.
      tags:
      - tokens
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TokenRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewToken'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/tokens/{uuid}/:
    get:
      operationId: tokens_retrieve
      description: The caller's own tokens. Platform admins manage everyone's.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - tokens
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Token'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: tokens_destroy
      description: The caller's own tokens. Platform admins manage everyone's.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - tokens
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/users/:
    get:
      operationId: users_list
      description: Workspace roles see only themselves.
      parameters:
      - in: query
        name: is_active
        schema:
          type: boolean
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: role
        schema:
          type: string
          title: Platform role
          enum:
          - approver
          - platform_admin
          - viewer
        description: |-
          Platform role

          * `platform_admin` - Platform admin
          * `approver` - Approver
          * `viewer` - Viewer
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: username
        schema:
          type: string
      - in: query
        name: workspace
        schema:
          type: string
        description: Workspace
      tags:
      - users
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedUserList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: users_create
      description: Workspace roles see only themselves.
      tags:
      - users
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UserRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/users/{uuid}/:
    get:
      operationId: users_retrieve
      description: Workspace roles see only themselves.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - users
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: users_update
      description: Workspace roles see only themselves.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - users
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UserRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: users_partial_update
      description: Workspace roles see only themselves.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - users
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedUserRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: users_destroy
      description: Workspace roles see only themselves.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - users
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/violations/:
    get:
      operationId: violations_list
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: Cluster
      - in: query
        name: kind
        schema:
          type: string
      - in: query
        name: name
        schema:
          type: string
      - in: query
        name: namespace
        schema:
          type: string
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - in: query
        name: outcome
        schema:
          type: string
          enum:
          - refused
          - slipped_through
          - warned
        description: |-
          Outcome

          * `refused` - Refused
          * `warned` - Warned
          * `slipped_through` - Slipped through
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: resolved
        schema:
          type: boolean
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: workspace
        schema:
          type: string
        description: Workspace
      tags:
      - violations
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedViolationList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/violations/{uuid}/:
    get:
      operationId: violations_retrieve
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - violations
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Violation'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/workloads/:
    get:
      operationId: workloads_list
      parameters:
      - in: query
        name: cluster
        schema:
          type: string
        description: Cluster
      - in: query
        name: exempt
        schema:
          type: boolean
      - in: query
        name: idle
        schema:
          type: string
          enum:
          - busy
          - idle
          - unknown
        description: |-
          * `idle` - Idle
          * `busy` - Busy
          * `unknown` - Unknown
      - in: query
        name: kind
        schema:
          type: string
      - in: query
        name: name
        schema:
          type: string
      - in: query
        name: namespace
        schema:
          type: string
        description: Namespace
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: policy
        schema:
          type: string
        description: Policy
      - in: query
        name: project
        schema:
          type: string
        description: Project
      - in: query
        name: queue
        schema:
          type: string
        description: Queue
      - in: query
        name: search
        schema:
          type: string
        description: Search
      - in: query
        name: status
        schema:
          type: string
          enum:
          - ended
          - running
          - stopped
          - waiting
        description: |-
          Those that have ended are listed only when asked for.

          * `running` - Running
          * `waiting` - Waiting
          * `stopped` - Stopped
          * `ended` - Ended
      - in: query
        name: tag
        schema:
          type: string
        description: Detected workload tag
      - in: query
        name: type
        schema:
          type: string
          enum:
          - container_instance
          - custom_service
          - fine_tuning_job
          - inference_service
          - training_job
        description: |-
          Type

          * `container_instance` - Container instance
          * `training_job` - Training job
          * `inference_service` - Inference service
          * `fine_tuning_job` - Fine-tuning job
          * `custom_service` - Custom service
      - in: query
        name: uid
        schema:
          type: string
      - in: query
        name: workspace
        schema:
          type: string
        description: Workspace
      tags:
      - workloads
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedWorkloadList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/workloads/{uuid}/:
    get:
      operationId: workloads_retrieve
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - workloads
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WorkloadDetail'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/workloads/{uuid}/explain/:
    get:
      operationId: workloads_explain_retrieve
      description: Why each policy rule does or doesn't apply to it, read from the
        cluster now.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - workloads
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Explanation'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/workloads/{uuid}/policy/:
    post:
      operationId: workloads_policy_create
      description: Choose its policy by hand. Rules then don't apply to it, until
        the detected policy is restored.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - workloads
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PolicyChoiceRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WorkloadDetail'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/workloads/{uuid}/priority/:
    post:
      operationId: workloads_priority_create
      description: |-
        Change a workload's priority. Answers 409 if its kind or a policy forbids that, or pods would restart
        without `confirm`.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - workloads
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewPriorityRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PriorityChange'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/workloads/{uuid}/resume/:
    post:
      operationId: workloads_resume_create
      description: Revert the action that stopped it.
      parameters:
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - workloads
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CommentRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Action'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/workloads/{uuid}/usage/:
    get:
      operationId: workloads_usage_retrieve
      description: Its peak compute and memory use in percent, for each five minutes,
        read from Prometheus now.
      parameters:
      - in: query
        name: hours
        schema:
          type: number
          format: double
          maximum: 336
          minimum: 0.1
          default: 24.0
      - in: path
        name: uuid
        schema:
          type: string
          pattern: ^[0-9a-fA-F-]{32,36}$
        required: true
      tags:
      - workloads
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Usage'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/workloads/restore-detected-policy/:
    post:
      operationId: workloads_restore_detected_policy_create
      description: Remove the manual choices of a cluster, a namespace or one workload,
        the annotation included.
      tags:
      - workloads
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RestorePolicyRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Restoration'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/workspaces/:
    get:
      operationId: workspaces_list
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: query
        name: name
        schema:
          type: string
      - in: query
        name: namespace
        schema:
          type: string
        description: Namespace
      - name: ordering
        required: false
        in: query
        description: Which field to use when ordering the results.
        schema:
          type: string
      - name: page
        required: false
        in: query
        description: A page number within the paginated result set.
        schema:
          type: integer
      - name: page_size
        required: false
        in: query
        description: Up to 1,000. By default 100.
        schema:
          type: integer
      - in: query
        name: search
        schema:
          type: string
        description: Search
      tags:
      - workspaces
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedWorkspaceList'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    post:
      operationId: workspaces_create
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      tags:
      - workspaces
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WorkspaceRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workspace'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
  /api/v1/workspaces/{name}/:
    get:
      operationId: workspaces_retrieve
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9-]+$
        required: true
      tags:
      - workspaces
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workspace'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
    put:
      operationId: workspaces_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9-]+$
        required: true
      tags:
      - workspaces
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WorkspaceRequest'
        required: true
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workspace'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    patch:
      operationId: workspaces_partial_update
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9-]+$
        required: true
      tags:
      - workspaces
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedWorkspaceRequest'
      security:
      - bearerAuth: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Workspace'
          description: ''
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '415':
          $ref: '#/components/responses/OtherMediaType'
        '503':
          $ref: '#/components/responses/Unreachable'
    delete:
      operationId: workspaces_destroy
      description: 'Hands writes to services: `create(actor, **fields)`, `update(actor,
        obj, **fields)`, `delete(actor, obj)`.'
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9-]+$
        required: true
      tags:
      - workspaces
      security:
      - bearerAuth: []
      responses:
        '204':
          description: No response body
        '400':
          $ref: '#/components/responses/BadInput'
        '401':
          $ref: '#/components/responses/NoValidToken'
        '403':
          $ref: '#/components/responses/NotAllowed'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
        '503':
          $ref: '#/components/responses/Unreachable'
components:
  responses:
    BadInput:
      description: Messages by field, or under `non_field_errors`. Nothing was saved.
      content:
        application/json:
          schema:
            type: object
            minProperties: 1
            additionalProperties:
              type: array
              items:
                type: string
    Conflict:
      description: It conflicts with the present state.
      content:
        application/json:
          schema:
            type: object
            properties:
              detail:
                type: string
            required:
            - detail
    NoValidToken:
      description: The token is missing, unknown, revoked or expired.
      content:
        application/json:
          schema:
            type: object
            properties:
              detail:
                type: string
            required:
            - detail
    NotAllowed:
      description: The token or its user's role does not allow this.
      content:
        application/json:
          schema:
            type: object
            properties:
              detail:
                type: string
            required:
            - detail
    NotFound:
      description: It is missing, or in a workspace that is not the caller's.
      content:
        application/json:
          schema:
            type: object
            properties:
              detail:
                type: string
            required:
            - detail
    OtherMediaType:
      description: The body's Content-Type is not one that this route takes.
      content:
        application/json:
          schema:
            type: object
            properties:
              detail:
                type: string
            required:
            - detail
    TooManyAttempts:
      description: Too many wrong passwords. `Retry-After` gives the seconds to wait.
      content:
        application/json:
          schema:
            type: object
            properties:
              detail:
                type: string
            required:
            - detail
    Unreachable:
      description: A cluster, its Prometheus or the database did not answer.
      content:
        application/json:
          schema:
            type: object
            properties:
              detail:
                type: string
            required:
            - detail
  schemas:
    Action:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        cluster:
          type: string
        workspace:
          type: string
          nullable: true
        workload:
          type: string
          format: uuid
          nullable: true
        kind:
          $ref: '#/components/schemas/KindEnum'
        state:
          $ref: '#/components/schemas/ActionStateEnum'
        detail:
          type: string
        mode:
          $ref: '#/components/schemas/ModeEnum'
        target:
          $ref: '#/components/schemas/Target'
        policy:
          $ref: '#/components/schemas/ActionPolicy'
        reason:
          type: string
        waiting_job:
          type: string
          nullable: true
          description: The namespace/name of the job that it is for.
        evidence:
          type: object
          additionalProperties: {}
        gpus:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        idle_since:
          type: string
          format: date-time
        steps:
          type: array
          items:
            type: string
        undoable:
          type: boolean
        irreversible_because:
          type: string
        gpu_cards:
          type: number
          format: double
          description: '`gpus` counts devices. Here a slice or a share is its part
            of a card.'
        runs_at:
          type: string
          format: date-time
          nullable: true
          description: The earliest start, while it is scheduled.
        notice_until:
          type: string
          format: date-time
          nullable: true
        notice_error:
          type: string
        snoozed_until:
          type: string
          format: date-time
          nullable: true
        approved_at:
          type: string
          format: date-time
          nullable: true
        decided_by:
          type: string
          maxLength: 150
        comment:
          type: string
        title:
          type: string
        window:
          type: string
        wake_schedule:
          type: string
        wake_at:
          type: string
          format: date-time
          nullable: true
        created_at:
          type: string
          format: date-time
          readOnly: true
        started_at:
          type: string
          format: date-time
          nullable: true
        finished_at:
          type: string
          format: date-time
          nullable: true
        ended_at:
          type: string
          format: date-time
          nullable: true
        losses:
          type: array
          items:
            type: string
          description: What goes with its pods, and does not come back with a revert.
      required:
      - cluster
      - created_at
      - evidence
      - gpu_cards
      - idle_since
      - losses
      - mode
      - policy
      - reason
      - runs_at
      - state
      - steps
      - target
      - title
      - undoable
      - uuid
      - waiting_job
      - workload
      - workspace
    ActionPolicy:
      type: object
      properties:
        type:
          type: string
        uuid:
          type: string
          format: uuid
        name:
          type: string
        version:
          type: integer
      required:
      - name
      - type
      - uuid
      - version
    ActionStateEnum:
      enum:
      - recommended
      - pending
      - scheduled
      - blocked
      - running
      - done
      - failed
      - rejected
      - reverted
      - withdrawn
      type: string
      description: |-
        * `recommended` - Recommended
        * `pending` - Pending
        * `scheduled` - Scheduled
        * `blocked` - Blocked
        * `running` - Running
        * `done` - Done
        * `failed` - Failed
        * `rejected` - Rejected
        * `reverted` - Reverted
        * `withdrawn` - Withdrawn
    AdmissionEnum:
      enum:
      - 'off'
      - warn
      - enforce
      type: string
      description: |-
        * `off` - Off
        * `warn` - Warn
        * `enforce` - Enforce
    Advice:
      type: object
      properties:
        kind:
          type: string
          description: idle, scheduler or queues.
        cluster:
          type: string
        title:
          type: string
        text:
          type: string
        remedy:
          type: string
        url:
          type: string
          description: The page for the remedy.
      required:
      - cluster
      - kind
      - remedy
      - text
      - title
      - url
    Allocated:
      type: object
      description: Workspace roles get only `gpus`, which is then what their own running
        jobs hold.
      properties:
        cpu:
          type: number
          format: double
          nullable: true
          description: Cores.
        memory:
          type: integer
          nullable: true
          description: Bytes.
        vgpu:
          type: integer
          nullable: true
        gpus:
          type: number
          format: double
          description: A slice or a share counts as its part of a card.
        reliable:
          type: boolean
          description: False with several schedulers, which overwrite one another.
      required:
      - cpu
      - gpus
      - memory
      - reliable
      - vgpu
    AllocatedRequest:
      type: object
      description: Workspace roles get only `gpus`, which is then what their own running
        jobs hold.
      properties:
        cpu:
          type: number
          format: double
          nullable: true
          description: Cores.
        memory:
          type: integer
          nullable: true
          description: Bytes.
        vgpu:
          type: integer
          nullable: true
        gpus:
          type: number
          format: double
          description: A slice or a share counts as its part of a card.
        reliable:
          type: boolean
          description: False with several schedulers, which overwrite one another.
      required:
      - cpu
      - gpus
      - memory
      - reliable
      - vgpu
    Amounts:
      type: object
      properties:
        price_per_hour:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,4})?$
          nullable: true
        transfer_per_gpu_hour:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,4})?$
          nullable: true
      required:
      - price_per_hour
      - transfer_per_gpu_hour
    Applied:
      type: object
      properties:
        changes:
          type: array
          items:
            $ref: '#/components/schemas/AppliedChange'
        unchanged:
          type: integer
        warnings:
          type: array
          items:
            type: string
        error:
          type: string
          description: Why it stopped midway. Empty if it did not.
      required:
      - changes
      - error
      - unchanged
      - warnings
    AppliedChange:
      type: object
      properties:
        object:
          type: string
          description: Its kind and name.
        action:
          type: string
          description: create, update or delete.
        state:
          type: string
          description: planned, done, failed, not done
        diff:
          type: string
      required:
      - action
      - diff
      - object
      - state
    ApplyRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        files:
          type: array
          items:
            $ref: '#/components/schemas/FileRequest'
          maxItems: 1000
        dry_run:
          type: boolean
          default: false
          description: Say what would change, and save nothing.
        prune:
          type: boolean
          default: false
          description: Delete the other objects of the kinds in the files.
        confirm:
          type: boolean
          default: false
          description: As when enabling a scheduling policy.
        cluster:
          type: string
          minLength: 1
          nullable: true
          description: For documents that name none.
      required:
      - files
    Attachment:
      type: object
      properties:
        name:
          type: string
          description: real-time, batch, protected, or a GpuPolicy.
        source:
          type: string
          description: manual, rule or detected.
      required:
      - name
      - source
    BlankEnum:
      enum:
      - ''
    CapacityTypeEnum:
      enum:
      - spot
      - on-demand
      type: string
      description: |-
        * `spot` - Spot
        * `on-demand` - On-demand
    Card:
      type: object
      properties:
        kind:
          type: string
          description: whole, mig, time-sliced or vgpu.
        width:
          type: integer
          description: What `start` and `size` are counted out of.
        parts:
          type: array
          items:
            $ref: '#/components/schemas/CardPart'
      required:
      - kind
      - parts
      - width
    CardPart:
      type: object
      properties:
        profile:
          type: string
          description: Of a MIG slice.
        start:
          type: integer
        size:
          type: integer
        user:
          type: integer
          nullable: true
          description: An index into `users`. The order is illustrative.
      required:
      - profile
      - size
      - start
      - user
    CardUser:
      type: object
      properties:
        name:
          type: string
        workload:
          type: string
          format: uuid
          nullable: true
        holds:
          type: string
      required:
      - holds
      - name
      - workload
    Cause:
      type: object
      properties:
        cause:
          nullable: true
          description: |-
            Null unless the job waits.

            * `scheduler_missing` - No such scheduler
            * `scheduler_down` - Scheduler down
            * `no_allocate` - Scheduler places nothing
            * `queue_missing` - Queue missing
            * `queue_closed` - Queue closed
            * `queue_not_ready` - Queue not ready
            * `no_matching_node` - No matching node
            * `never_fits` - Could never fit
            * `queue_cap` - Over the queue's cap
            * `namespace_quota` - Over a namespace quota
            * `gang_does_not_fit` - No room on the nodes
            * `queue_share` - Over the queue's share
            * `higher_priority` - Behind higher priority
            * `overcommitted` - Cluster spoken for
            * `starting` - Starting
            * `config_rejected` - Configuration rejected
            * `unknown` - Unknown cause
          oneOf:
          - $ref: '#/components/schemas/CauseEnum'
          - $ref: '#/components/schemas/NullEnum'
        summary:
          type: string
        remedy:
          type: string
        resource:
          type: string
          description: What the numbers count, such as nvidia.com/gpu.
        numbers:
          type: object
          additionalProperties: {}
          description: By name. CPU is in cores and memory in bytes.
      required:
      - cause
      - numbers
      - remedy
      - resource
      - summary
    CauseEnum:
      enum:
      - scheduler_missing
      - scheduler_down
      - no_allocate
      - queue_missing
      - queue_closed
      - queue_not_ready
      - no_matching_node
      - never_fits
      - queue_cap
      - namespace_quota
      - gang_does_not_fit
      - queue_share
      - higher_priority
      - overcommitted
      - starting
      - config_rejected
      - unknown
      type: string
      description: |-
        * `scheduler_missing` - No such scheduler
        * `scheduler_down` - Scheduler down
        * `no_allocate` - Scheduler places nothing
        * `queue_missing` - Queue missing
        * `queue_closed` - Queue closed
        * `queue_not_ready` - Queue not ready
        * `no_matching_node` - No matching node
        * `never_fits` - Could never fit
        * `queue_cap` - Over the queue's cap
        * `namespace_quota` - Over a namespace quota
        * `gang_does_not_fit` - No room on the nodes
        * `queue_share` - Over the queue's share
        * `higher_priority` - Behind higher priority
        * `overcommitted` - Cluster spoken for
        * `starting` - Starting
        * `config_rejected` - Configuration rejected
        * `unknown` - Unknown cause
    Channel:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        workspace:
          type: string
          nullable: true
          description: Null for the approvers.
        service:
          type: string
          readOnly: true
        enabled:
          type: boolean
        error:
          type: string
          readOnly: true
        queued:
          type: integer
          readOnly: true
          description: Messages that are still to be sent.
        last_sent_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - error
      - last_sent_at
      - name
      - queued
      - service
      - updated_at
      - uuid
    ChannelRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        workspace:
          type: string
          minLength: 1
          nullable: true
          description: Null for the approvers.
        url:
          type: string
          writeOnly: true
          minLength: 1
          description: An apprise URL. Needed when creating.
        enabled:
          type: boolean
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
      required:
      - name
    Cluster:
      type: object
      description: Secrets are never returned. In an edit, one that is left out is
        kept, and an empty one is removed.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        connection:
          $ref: '#/components/schemas/ConnectionEnum'
        prometheus_url:
          type: string
          maxLength: 500
        prometheus_ca:
          type: string
          title: Prometheus CA certificate
        prometheus_selector:
          type: string
          title: Label selector
          maxLength: 500
        automation_paused:
          type: boolean
          title: Pause automation in this cluster
        admission:
          $ref: '#/components/schemas/AdmissionEnum'
        stored_secrets:
          type: array
          items:
            type: string
          readOnly: true
          description: The write-only fields that have a value.
        not_enforced_because:
          type: string
          readOnly: true
          description: Empty while admission is seen to enforce.
        observed_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        metrics_error:
          type: string
          readOnly: true
        gpu_capacity:
          type: integer
          readOnly: true
        namespaces:
          type: array
          items:
            type: string
          readOnly: true
        unmapped_namespaces:
          type: array
          items:
            type: string
          readOnly: true
          description: Those that belong to no workspace.
        alarm_raised_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        alarm_cleared_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - name
      - observed_at
      - automation_paused
    ClusterPasses:
      type: object
      properties:
        name:
          type: string
        observed_at:
          type: string
          format: date-time
          nullable: true
        passes_stopped:
          type: boolean
        last_pass:
          allOf:
          - $ref: '#/components/schemas/Pass'
          nullable: true
      required:
      - last_pass
      - name
      - observed_at
      - passes_stopped
    ClusterRequest:
      type: object
      description: Secrets are never returned. In an edit, one that is left out is
        kept, and an empty one is removed.
      properties:
        name:
          type: string
          minLength: 1
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        connection:
          $ref: '#/components/schemas/ConnectionEnum'
        prometheus_url:
          type: string
          maxLength: 500
        prometheus_ca:
          type: string
          title: Prometheus CA certificate
        prometheus_selector:
          type: string
          title: Label selector
          maxLength: 500
        automation_paused:
          type: boolean
          title: Pause automation in this cluster
        admission:
          $ref: '#/components/schemas/AdmissionEnum'
        kubeconfig:
          type: string
          writeOnly: true
          description: YAML or JSON, without exec, auth-provider or file paths.
        prometheus_token:
          type: string
          writeOnly: true
          description: A bearer token.
        prometheus_username:
          type: string
          writeOnly: true
          description: For basic authentication.
        prometheus_password:
          type: string
          writeOnly: true
          description: For basic authentication.
        prometheus_headers:
          type: object
          additionalProperties:
            type: string
          writeOnly: true
          description: Such as X-Scope-OrgID.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
      required:
      - name
    CommentRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        comment:
          type: string
          default: ''
          maxLength: 1000
    ConfigCheckRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        workload_type:
          allOf:
          - type: string
            enum:
            - experiments
            - tasks
          description: Needed with a config. A manifest's kind decides by itself.
        workspace:
          type: string
          minLength: 1
          nullable: true
          description: Left out, it is that of the manifest's namespace, or none.
        priority_order:
          allOf:
          - $ref: '#/components/schemas/PriorityOrderEnum'
          default: higher_wins
        cluster:
          type: string
          minLength: 1
          nullable: true
          description: Whose PriorityClasses and queues a manifest names. May be left
            out while there is only one.
        config:
          description: A Determined configuration, as an object or YAML text.
        manifest:
          description: A Kubernetes workload, as an object or YAML text.
    ConfigDocument:
      type: object
      properties:
        constraints:
          type: object
          additionalProperties: {}
          description: priority_limit and resources.max_slots.
        invariant_config:
          type: object
          additionalProperties: {}
          description: Laid over the user's own configuration.
    ConfigDocumentRequest:
      type: object
      properties:
        constraints:
          type: object
          additionalProperties: {}
          description: priority_limit and resources.max_slots.
        invariant_config:
          type: object
          additionalProperties: {}
          description: Laid over the user's own configuration.
    ConfigRestoreRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        version:
          type: integer
          maximum: 2147483647
          minimum: 0
          description: The ETag that the edit is based on, as If-Match also gives
            it. A stale one is a conflict.
        number:
          type: integer
          maximum: 2147483647
          minimum: 1
          description: The version to restore.
      required:
      - number
    ConfigVerdict:
      type: object
      properties:
        allowed:
          type: boolean
        reasons:
          type: array
          items:
            type: string
        warnings:
          type: array
          items:
            type: string
          description: What is forced on a manifest, as kubectl would print it.
        config:
          type: object
          additionalProperties: {}
        manifest:
          type: object
          additionalProperties: {}
      required:
      - allowed
      - reasons
      - warnings
    ConfigVersion:
      type: object
      properties:
        number:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        author:
          type: string
          maxLength: 253
        created_at:
          type: string
          format: date-time
          readOnly: true
        restored_from:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
          nullable: true
        deleted:
          type: boolean
          description: Whether this is where the policy was deleted.
        document:
          type: object
          additionalProperties: {}
          readOnly: true
        text:
          type: string
          readOnly: true
          description: YAML, with its comments.
      required:
      - author
      - created_at
      - deleted
      - document
      - number
      - text
    ConnectionEnum:
      enum:
      - pasted
      - file
      - service_account
      type: string
      description: |-
        * `pasted` - A pasted kubeconfig
        * `file` - A kubeconfig file named at start-up
        * `service_account` - The portal's own service account
    ConnectionReport:
      type: object
      properties:
        state:
          allOf:
          - $ref: '#/components/schemas/HealthEnum'
          description: |-
            The worst among the checks.

            * `ok` - OK
            * `warning` - Warning
            * `failed` - Failed
        checked_at:
          type: string
          format: date-time
        checks:
          type: array
          items:
            $ref: '#/components/schemas/Finding'
      required:
      - checked_at
      - checks
      - state
    DaysEnum:
      enum:
      - 7
      - 14
      type: integer
      description: |-
        * `7` - 7 days
        * `14` - 14 days
    DefaultModeEnum:
      enum:
      - Recommend
      - Approve
      - Automatic
      type: string
      description: |-
        * `Recommend` - Recommend
        * `Approve` - Approve
        * `Automatic` - Automatic
    Delivery:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        channel:
          type: string
        topic:
          $ref: '#/components/schemas/TopicEnum'
        actions:
          type: array
          items:
            type: string
            format: uuid
          readOnly: true
        title:
          type: string
        body:
          type: string
        state:
          $ref: '#/components/schemas/DeliveryStateEnum'
        attempts:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        error:
          type: string
        created_at:
          type: string
          format: date-time
        next_attempt_at:
          type: string
          format: date-time
          nullable: true
        sent_at:
          type: string
          format: date-time
          nullable: true
      required:
      - actions
      - body
      - channel
      - title
      - topic
      - uuid
    DeliveryStateEnum:
      enum:
      - queued
      - sent
      - failed
      - dropped
      type: string
      description: |-
        * `queued` - Queued
        * `sent` - Sent
        * `failed` - Failed
        * `dropped` - Dropped
    Diagnosis:
      type: object
      properties:
        cause:
          nullable: true
          description: |-
            Null unless the job waits.

            * `scheduler_missing` - No such scheduler
            * `scheduler_down` - Scheduler down
            * `no_allocate` - Scheduler places nothing
            * `queue_missing` - Queue missing
            * `queue_closed` - Queue closed
            * `queue_not_ready` - Queue not ready
            * `no_matching_node` - No matching node
            * `never_fits` - Could never fit
            * `queue_cap` - Over the queue's cap
            * `namespace_quota` - Over a namespace quota
            * `gang_does_not_fit` - No room on the nodes
            * `queue_share` - Over the queue's share
            * `higher_priority` - Behind higher priority
            * `overcommitted` - Cluster spoken for
            * `starting` - Starting
            * `config_rejected` - Configuration rejected
            * `unknown` - Unknown cause
          oneOf:
          - $ref: '#/components/schemas/CauseEnum'
          - $ref: '#/components/schemas/NullEnum'
        summary:
          type: string
        remedy:
          type: string
        resource:
          type: string
          description: What the numbers count, such as nvidia.com/gpu.
        numbers:
          type: object
          additionalProperties: {}
          description: By name. CPU is in cores and memory in bytes.
        waiting:
          type: boolean
        other_causes:
          type: array
          items:
            $ref: '#/components/schemas/Cause'
        idle_workloads:
          type: array
          items:
            $ref: '#/components/schemas/IdleWorkload'
          description: Those in its way that the caller may see.
        hidden_idle_workloads:
          type: integer
        idle_is_enough:
          type: boolean
          description: Whether stopping all of them would make room for it.
        jobs_ahead:
          type: array
          items:
            $ref: '#/components/schemas/JobAhead'
        volcano_messages:
          type: array
          items:
            type: string
        scheduling_policy_url:
          type: string
        observed_at:
          type: string
          format: date-time
          nullable: true
      required:
      - cause
      - hidden_idle_workloads
      - idle_is_enough
      - idle_workloads
      - jobs_ahead
      - numbers
      - observed_at
      - other_causes
      - remedy
      - resource
      - scheduling_policy_url
      - summary
      - volcano_messages
      - waiting
    Discovered:
      type: object
      properties:
        pool:
          type: string
        location:
          type: string
        capacity_type:
          type: string
        gpus_per_node:
          type: integer
      required:
      - capacity_type
      - gpus_per_node
      - location
      - pool
    DiscoveredRequest:
      type: object
      properties:
        pool:
          type: string
          minLength: 1
        location:
          type: string
          minLength: 1
        capacity_type:
          type: string
          minLength: 1
        gpus_per_node:
          type: integer
      required:
      - capacity_type
      - gpus_per_node
      - location
      - pool
    Effect:
      type: object
      properties:
        cluster:
          type: string
        kind:
          type: string
          description: '`stop`, or the kind of an action on nodes.'
        namespace:
          type: string
          description: Empty for a node or a node group.
        name:
          type: string
        title:
          type: string
        gpus:
          type: number
          format: double
        policy:
          type: string
        reason:
          type: string
        starts_at:
          type: string
          format: date-time
          description: After its notice, and within its window.
        moves:
          type: array
          items:
            type: string
          description: One sentence for each workload that is evicted or resized.
      required:
      - cluster
      - gpus
      - kind
      - moves
      - name
      - namespace
      - policy
      - reason
      - starts_at
      - title
    EffectiveConfig:
      type: object
      properties:
        constraints:
          type: object
          additionalProperties: {}
          description: priority_limit and resources.max_slots.
        invariant_config:
          type: object
          additionalProperties: {}
          description: Laid over the user's own configuration.
        sources:
          type: object
          additionalProperties: {}
          description: Where each value comes from, by its path.
      required:
      - sources
    Entry:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        at:
          type: string
          format: date-time
        actor:
          type: string
          maxLength: 253
        actor_kind:
          type: string
          maxLength: 10
        token_name:
          type: string
          maxLength: 100
        approved_by:
          type: string
          maxLength: 150
        event:
          type: string
          maxLength: 80
        object_type:
          type: string
          maxLength: 40
        object_uuid:
          type: string
          format: uuid
        object_name:
          type: string
        cluster:
          type: string
          maxLength: 63
        workspace:
          type: string
          maxLength: 63
        namespace:
          type: string
          maxLength: 63
        summary:
          type: string
        comment:
          type: string
        outcome:
          $ref: '#/components/schemas/EntryOutcomeEnum'
        before:
          nullable: true
        after:
          nullable: true
        reversible:
          type: boolean
        can_revert:
          type: boolean
          readOnly: true
          description: Whether the caller may revert this entry now.
      required:
      - actor
      - actor_kind
      - can_revert
      - event
      - object_name
      - object_type
      - object_uuid
      - summary
      - uuid
    EntryOutcomeEnum:
      enum:
      - done
      - failed
      - requested
      type: string
      description: |-
        * `done` - Done
        * `failed` - Failed
        * `requested` - Requested
    ExplainedPolicy:
      type: object
      properties:
        name:
          type: string
        source:
          type: string
      required:
      - name
      - source
    ExplainedRule:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
        name:
          type: string
        precedence:
          type: integer
        outcome:
          type: string
          description: applies, overridden, outranked, unknown, no_match
        reason:
          type: string
      required:
      - name
      - outcome
      - precedence
      - reason
      - uuid
    Explanation:
      type: object
      properties:
        policy:
          $ref: '#/components/schemas/ExplainedPolicy'
        tags:
          type: array
          items:
            type: string
        reason:
          type: string
        doubt:
          type: string
          description: Why its policy is uncertain, so that nothing acts on it.
        rules:
          type: array
          items:
            $ref: '#/components/schemas/ExplainedRule'
      required:
      - doubt
      - policy
      - reason
      - rules
      - tags
    Exported:
      type: object
      properties:
        yaml:
          type: string
        warnings:
          type: array
          items:
            type: string
      required:
      - warnings
      - yaml
    FailingWorkload:
      type: object
      properties:
        cluster:
          type: string
        namespace:
          type: string
        kind:
          type: string
        name:
          type: string
        reasons:
          type: array
          items:
            type: string
      required:
      - cluster
      - kind
      - name
      - namespace
      - reasons
    FileRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          description: For the error messages.
          maxLength: 4096
        text:
          type: string
          description: YAML or JSON.
      required:
      - name
      - text
    Finding:
      type: object
      properties:
        name:
          type: string
        title:
          type: string
        state:
          $ref: '#/components/schemas/HealthEnum'
        summary:
          type: string
        remedy:
          type: string
        details:
          type: array
          items:
            type: string
      required:
      - details
      - name
      - remedy
      - state
      - summary
      - title
    ForeignPolicies:
      type: object
      properties:
        resources:
          type: array
          items:
            $ref: '#/components/schemas/ForeignPolicy'
        errors:
          type: array
          items:
            type: string
      required:
      - errors
      - resources
    ForeignPolicy:
      type: object
      properties:
        cluster:
          type: string
        name:
          type: string
        manifest:
          type: object
          additionalProperties: {}
          description: As it would be imported.
        problems:
          type: array
          items:
            type: string
          description: Why it cannot be imported.
      required:
      - cluster
      - manifest
      - name
      - problems
    GpuPolicy:
      type: object
      description: Shapes replies. What is sent is checked by `policies.gpu.format`.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        metadata:
          type: object
          additionalProperties: {}
        spec:
          type: object
          additionalProperties: {}
        uuid:
          type: string
          format: uuid
          readOnly: true
        version:
          type: integer
          maximum: 2147483647
          minimum: 1
          description: An edit based on a stale version is a conflict.
        paused:
          type: boolean
          description: Read when creating. Later, use pause/ and resume/.
        status:
          allOf:
          - $ref: '#/components/schemas/GpuPolicyStatus'
          readOnly: true
        warnings:
          type: array
          items:
            type: string
          readOnly: true
      required:
      - apiVersion
      - kind
      - metadata
      - spec
      - status
      - uuid
      - warnings
    GpuPolicyDiff:
      type: object
      properties:
        diff:
          type: string
      required:
      - diff
    GpuPolicyImportRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        cluster:
          type: string
          minLength: 1
          description: The cluster's name. May be left out while there is only one.
        name:
          type: string
          minLength: 1
          maxLength: 253
      required:
      - name
    GpuPolicyNote:
      type: object
      properties:
        cluster:
          type: string
        subject:
          type: string
        text:
          type: string
      required:
      - cluster
      - subject
      - text
    GpuPolicyNoteRequest:
      type: object
      properties:
        cluster:
          type: string
          minLength: 1
        subject:
          type: string
          minLength: 1
        text:
          type: string
          minLength: 1
      required:
      - cluster
      - subject
      - text
    GpuPolicyPreview:
      type: object
      properties:
        impact:
          allOf:
          - $ref: '#/components/schemas/Impact'
          nullable: true
          description: Of saving it. Null if saving would be refused.
        gpus_freed:
          type: number
          format: double
        workloads:
          type: array
          items:
            $ref: '#/components/schemas/PreviewRow'
        errors:
          type: array
          items:
            type: string
        warnings:
          type: array
          items:
            type: string
      required:
      - errors
      - gpus_freed
      - impact
      - workloads
    GpuPolicyRequest:
      type: object
      description: Shapes replies. What is sent is checked by `policies.gpu.format`.
      properties:
        apiVersion:
          type: string
          minLength: 1
        kind:
          type: string
          minLength: 1
        metadata:
          type: object
          additionalProperties: {}
        spec:
          type: object
          additionalProperties: {}
        version:
          type: integer
          maximum: 2147483647
          minimum: 1
          description: An edit based on a stale version is a conflict.
        paused:
          type: boolean
          description: Read when creating. Later, use pause/ and resume/.
      required:
      - apiVersion
      - kind
      - metadata
      - spec
    GpuPolicyRollbackRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        to:
          type: integer
          maximum: 2147483647
          minimum: 1
          description: The version whose manifest is saved again.
        version:
          type: integer
          maximum: 2147483647
          minimum: 1
          description: The current version, as the caller saw it.
      required:
      - to
    GpuPolicyStatus:
      type: object
      properties:
        lastAction:
          allOf:
          - $ref: '#/components/schemas/LastAction'
          nullable: true
        pendingApprovals:
          type: integer
        blockedBy:
          type: string
          nullable: true
        notes:
          type: array
          items:
            $ref: '#/components/schemas/GpuPolicyNote'
          description: What it leaves alone, and why.
        message:
          type: string
        clusters:
          type: array
          items:
            $ref: '#/components/schemas/GpuPolicySync'
      required:
      - blockedBy
      - clusters
      - lastAction
      - message
      - notes
      - pendingApprovals
    GpuPolicyStatusRequest:
      type: object
      properties:
        lastAction:
          allOf:
          - $ref: '#/components/schemas/LastActionRequest'
          nullable: true
        pendingApprovals:
          type: integer
        blockedBy:
          type: string
          nullable: true
          minLength: 1
        notes:
          type: array
          items:
            $ref: '#/components/schemas/GpuPolicyNoteRequest'
          description: What it leaves alone, and why.
        message:
          type: string
          minLength: 1
        clusters:
          type: array
          items:
            $ref: '#/components/schemas/GpuPolicySyncRequest'
      required:
      - blockedBy
      - clusters
      - lastAction
      - message
      - notes
      - pendingApprovals
    GpuPolicySync:
      type: object
      properties:
        cluster:
          type: string
        state:
          type: string
          description: pending, synced, name-taken or failed.
        message:
          type: string
        at:
          type: string
          format: date-time
          nullable: true
      required:
      - at
      - cluster
      - message
      - state
    GpuPolicySyncRequest:
      type: object
      properties:
        cluster:
          type: string
          minLength: 1
        state:
          type: string
          minLength: 1
          description: pending, synced, name-taken or failed.
        message:
          type: string
          minLength: 1
        at:
          type: string
          format: date-time
          nullable: true
      required:
      - at
      - cluster
      - message
      - state
    GpuPolicyVersion:
      type: object
      properties:
        version:
          type: integer
        manifest: {}
        author:
          type: string
          maxLength: 150
        note:
          type: string
        created_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - author
      - created_at
      - manifest
      - version
    GpuUse:
      type: object
      properties:
        allocated:
          type: number
          format: double
        used:
          type: number
          format: double
        idle:
          type: number
          format: double
        holding_memory:
          type: number
          format: double
          description: Those of the idle ones that a memory threshold spares.
        unknown:
          type: number
          format: double
      required:
      - allocated
      - holding_memory
      - idle
      - unknown
      - used
    GroupMapping:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        group:
          type: string
          maxLength: 255
        role:
          $ref: '#/components/schemas/MappedRoleEnum'
        workspace:
          type: string
          nullable: true
          description: For a workspace role only.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - group
      - role
      - updated_at
      - uuid
    GroupMappingRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        group:
          type: string
          minLength: 1
          maxLength: 255
        role:
          $ref: '#/components/schemas/MappedRoleEnum'
        workspace:
          type: string
          minLength: 1
          nullable: true
          description: For a workspace role only.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
      required:
      - group
      - role
    HealthEnum:
      enum:
      - ok
      - warning
      - failed
      type: string
      description: |-
        * `ok` - OK
        * `warning` - Warning
        * `failed` - Failed
    Identity:
      type: object
      properties:
        issuer:
          type: string
        subject:
          type: string
          maxLength: 255
        groups:
          type: array
          items:
            type: string
          description: At their last sign-in.
        confirmed_at:
          type: string
          format: date-time
      required:
      - groups
      - issuer
      - subject
    IdentityRequest:
      type: object
      properties:
        issuer:
          type: string
          minLength: 1
        subject:
          type: string
          minLength: 1
          maxLength: 255
        groups:
          type: array
          items:
            type: string
            minLength: 1
          description: At their last sign-in.
        confirmed_at:
          type: string
          format: date-time
      required:
      - groups
      - issuer
      - subject
    Idle:
      type: object
      properties:
        state:
          $ref: '#/components/schemas/IdleStateEnum'
        holds_memory:
          type: boolean
          description: It is idle, but its policy's memory threshold spares it.
        reason:
          type: string
        since:
          type: string
          format: date-time
          nullable: true
          description: Quiet since, at the latest.
        compute_peak:
          type: number
          format: double
          nullable: true
        memory_peak:
          type: number
          format: double
          nullable: true
        rule:
          type: object
          additionalProperties:
            type: number
            format: double
            nullable: true
      required:
      - compute_peak
      - holds_memory
      - memory_peak
      - reason
      - rule
      - since
      - state
    IdleStateEnum:
      enum:
      - idle
      - busy
      - unknown
      type: string
      description: |-
        * `idle` - Idle
        * `busy` - Busy
        * `unknown` - Unknown
    IdleWorkload:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        namespace:
          type: string
          maxLength: 63
        name:
          type: string
        gpus:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        idle_since:
          type: string
          format: date-time
          nullable: true
        spared_because:
          type: string
      required:
      - name
      - namespace
      - uuid
    Impact:
      type: object
      properties:
        effects:
          type: array
          items:
            $ref: '#/components/schemas/Effect'
          description: What would newly run, or run sooner, with nobody's approval.
        has_hidden:
          type: boolean
          description: Whether there are further effects that the caller may not see.
        errors:
          type: array
          items:
            type: string
          description: What could not be read, so that `effects` may be incomplete.
      required:
      - effects
      - errors
      - has_hidden
    ImpactRequestRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        method:
          $ref: '#/components/schemas/MethodEnum'
        path:
          type: string
          minLength: 1
          description: Such as `/api/v1/settings/`, without a query.
          maxLength: 300
        body:
          type: object
          additionalProperties: {}
      required:
      - method
      - path
    Job:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        cluster:
          type: string
        workspace:
          type: string
          nullable: true
        project:
          type: string
          nullable: true
        namespace:
          type: string
          maxLength: 63
        name:
          type: string
        api_version:
          type: string
        kind:
          type: string
        uid:
          type: string
        queue:
          type: string
        status:
          $ref: '#/components/schemas/JobStatusEnum'
        phase:
          type: string
          description: Volcano's own word for its state.
        cause:
          type: string
          description: The code of its main cause of waiting. Empty unless it is pending.
        gpus:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        min_members:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
          description: How many pods must start together.
        priority_class:
          type: string
        resumes_left:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
          nullable: true
          description: Null for a PodGroup.
        workload:
          type: string
          format: uuid
          nullable: true
        priority_value:
          type: integer
          maximum: 9223372036854775807
          minimum: -9223372036854775808
          format: int64
        priority_label:
          type: string
          readOnly: true
          description: The display name of its level, or else the name of its PriorityClass.
            Empty if it has none.
        gpu_cards:
          type: number
          format: double
          description: '`gpus` counts devices. Here a slice or a share is its part
            of a card.'
        created_at:
          type: string
          format: date-time
          nullable: true
        observed_at:
          type: string
          format: date-time
          nullable: true
      required:
      - api_version
      - cause
      - cluster
      - gpu_cards
      - kind
      - name
      - namespace
      - observed_at
      - priority_label
      - project
      - queue
      - status
      - uid
      - uuid
      - workload
      - workspace
    JobAhead:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        namespace:
          type: string
          maxLength: 63
        name:
          type: string
        queue:
          type: string
        gpus:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        priority_class:
          type: string
      required:
      - name
      - namespace
      - queue
      - uuid
    JobCounts:
      type: object
      properties:
        pending:
          type: integer
        running:
          type: integer
        aborted:
          type: integer
        completed:
          type: integer
        failed:
          type: integer
        terminated:
          type: integer
      required:
      - aborted
      - completed
      - failed
      - pending
      - running
      - terminated
    JobStatusEnum:
      enum:
      - pending
      - running
      - aborted
      - completed
      - failed
      - terminated
      type: string
      description: |-
        * `pending` - Pending
        * `running` - Running
        * `aborted` - Aborted
        * `completed` - Completed
        * `failed` - Failed
        * `terminated` - Terminated
    KindEnum:
      enum:
      - stop
      - repartition
      - time-slice
      - add-nodes
      - limit-nodes
      - remove-node
      - drain
      type: string
      description: |-
        * `stop` - Stop
        * `repartition` - Repartition
        * `time-slice` - Time-slice
        * `add-nodes` - Add nodes
        * `limit-nodes` - Limit nodes
        * `remove-node` - Remove node
        * `drain` - Drain
    LastAction:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
        summary:
          type: string
        state:
          type: string
        at:
          type: string
      required:
      - at
      - state
      - summary
      - uuid
    LastActionRequest:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
        summary:
          type: string
          minLength: 1
        state:
          type: string
          minLength: 1
        at:
          type: string
          minLength: 1
      required:
      - at
      - state
      - summary
      - uuid
    LoadEnum:
      enum:
      - loaded
      - rejected
      - not_confirmed
      type: string
      description: |-
        * `loaded` - Loaded by the scheduler
        * `rejected` - Rejected by the scheduler
        * `not_confirmed` - Not confirmed
    MappedRoleEnum:
      enum:
      - platform_admin
      - approver
      - viewer
      - workspace_admin
      - workspace_member
      type: string
      description: |-
        * `platform_admin` - Platform admin
        * `approver` - Approver
        * `viewer` - Viewer
        * `workspace_admin` - Workspace admin
        * `workspace_member` - Workspace member
    Membership:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        workspace:
          type: string
        role:
          $ref: '#/components/schemas/WorkspaceRoleEnum'
      required:
      - role
      - workspace
    MembershipRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        workspace:
          type: string
          minLength: 1
        role:
          $ref: '#/components/schemas/WorkspaceRoleEnum'
      required:
      - role
      - workspace
    MethodEnum:
      enum:
      - POST
      - PUT
      - PATCH
      - DELETE
      type: string
      description: |-
        * `POST` - POST
        * `PUT` - PUT
        * `PATCH` - PATCH
        * `DELETE` - DELETE
    ModeEnum:
      enum:
      - automatic
      - approve
      - recommend
      type: string
      description: |-
        * `automatic` - Automatic
        * `approve` - Approve
        * `recommend` - Recommend
    NewPriorityRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        comment:
          type: string
          default: ''
          maxLength: 1000
        priority:
          type: string
          minLength: 1
          description: high, low, or the name of a PriorityClass.
          maxLength: 253
        confirm:
          type: boolean
          default: false
          description: Needed when pods will restart.
        dry_run:
          type: boolean
          default: false
          description: Check everything, and change nothing.
      required:
      - priority
    NewToken:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          maxLength: 100
        user:
          type: string
          description: The caller, if left out.
        read_only:
          type: boolean
        expires_at:
          type: string
          format: date-time
          nullable: true
        created_at:
          type: string
          format: date-time
          readOnly: true
        last_used_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        secret:
          type: string
          readOnly: true
          description: Shown only here.
      required:
      - created_at
      - last_used_at
      - name
      - secret
      - uuid
    Node:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        cluster:
          type: string
        name:
          type: string
        uid:
          type: string
        state:
          $ref: '#/components/schemas/NodeStateEnum'
        spared_because:
          type: string
        group:
          type: string
          nullable: true
        group_uuid:
          type: string
          format: uuid
          nullable: true
        pool:
          type: string
        price_per_hour:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,4})?$
          nullable: true
        product:
          type: string
        gpus:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        allocated_percent:
          type: number
          format: double
        cards:
          type: array
          items:
            $ref: '#/components/schemas/Card'
        users:
          type: array
          items:
            $ref: '#/components/schemas/CardUser'
        open_action:
          type: string
          format: uuid
          nullable: true
        observed_at:
          type: string
          format: date-time
          nullable: true
      required:
      - cards
      - cluster
      - group
      - group_uuid
      - name
      - observed_at
      - open_action
      - price_per_hour
      - uid
      - users
      - uuid
    NodeGroup:
      type: object
      description: Null for `pool`, `location`, `capacity_type` or `gpus_per_node`
        goes back to what was discovered.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        cluster:
          type: string
          readOnly: true
        name:
          type: string
          readOnly: true
        provider:
          allOf:
          - $ref: '#/components/schemas/ProviderEnum'
          readOnly: true
        provider_object:
          type: string
          readOnly: true
        managed_in:
          type: string
          readOnly: true
        price_per_hour:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,4})?$
          nullable: true
          description: Dollars for one node. Null while it is not known.
        transfer_per_gpu_hour:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,4})?$
          nullable: true
        pool:
          type: string
          nullable: true
        location:
          type: string
          nullable: true
        capacity_type:
          nullable: true
          oneOf:
          - $ref: '#/components/schemas/CapacityTypeEnum'
          - $ref: '#/components/schemas/NullEnum'
        gpus_per_node:
          type: integer
          nullable: true
          description: 0 while it is not known.
        size:
          type: integer
          readOnly: true
        caveats:
          type: string
          readOnly: true
        discovered:
          allOf:
          - $ref: '#/components/schemas/Discovered'
          readOnly: true
        gone_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - capacity_type
      - caveats
      - cluster
      - created_at
      - discovered
      - gone_at
      - gpus_per_node
      - location
      - managed_in
      - name
      - pool
      - price_per_hour
      - provider
      - provider_object
      - size
      - transfer_per_gpu_hour
      - updated_at
      - uuid
    NodeStateEnum:
      enum:
      - ready
      - unavailable
      - leaving
      type: string
      description: |-
        * `ready` - Ready
        * `unavailable` - Unavailable
        * `leaving` - Leaving
    NullEnum:
      enum:
      - null
    Outlook:
      type: object
      properties:
        text:
          type: string
        at:
          type: string
          format: date-time
          nullable: true
      required:
      - at
      - text
    Overview:
      type: object
      properties:
        gpus:
          $ref: '#/components/schemas/GpuUse'
        by_workspace:
          type: array
          items:
            $ref: '#/components/schemas/WorkspaceUse'
        capacity:
          type: integer
          nullable: true
          description: Cards, however they are divided. Null for workspace roles.
        gpus_waiting:
          type: number
          format: double
        gpus_reclaimed:
          type: number
          format: double
          description: Held before by workloads that are still stopped.
        pending:
          type: integer
        recommended:
          type: integer
        scheduled:
          type: integer
        strategies:
          type: integer
        strategies_enabled:
          type: integer
        jobs_waiting:
          type: integer
        slipped_through:
          type: integer
          description: Running workloads that got past admission.
        findings:
          type: array
          items:
            $ref: '#/components/schemas/Advice'
      required:
      - by_workspace
      - capacity
      - findings
      - gpus
      - gpus_reclaimed
      - gpus_waiting
      - jobs_waiting
      - pending
      - recommended
      - scheduled
      - slipped_through
      - strategies
      - strategies_enabled
    PaginatedActionList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Action'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedChannelList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Channel'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedClusterList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Cluster'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedConfigVersionList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/ConfigVersion'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedDeliveryList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Delivery'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedEntryList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Entry'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedGpuPolicyList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/GpuPolicy'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedGpuPolicyVersionList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/GpuPolicyVersion'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedGroupMappingList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/GroupMapping'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedJobList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Job'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedNodeGroupList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/NodeGroup'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedNodeList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Node'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedPassList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Pass'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedPolicyRuleList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/PolicyRule'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedProjectList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Project'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedQueueList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Queue'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedReplayList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Replay'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedSchedulingPolicyList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/SchedulingPolicy'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedSchedulingVersionList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/SchedulingVersion'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedStrategyList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Strategy'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedTokenList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Token'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedUserList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/User'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedViolationList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Violation'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedWorkloadList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Workload'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    PaginatedWorkspaceList:
      type: object
      required:
      - count
      - results
      properties:
        count:
          type: integer
          example: 123
        next:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=4
        previous:
          type: string
          nullable: true
          format: uri
          example: http://api.example.org/accounts/?page=2
        results:
          type: array
          items:
            $ref: '#/components/schemas/Workspace'
        count_is_capped:
          type: boolean
          description: There are more than `count`. Counting stops at 10,000, or at
            the end of a later page.
    Pass:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        cluster:
          type: string
        state:
          $ref: '#/components/schemas/ReplayStateEnum'
        queued_at:
          type: string
          format: date-time
          readOnly: true
        started_at:
          type: string
          format: date-time
          nullable: true
        finished_at:
          type: string
          format: date-time
          nullable: true
        timings:
          type: object
          additionalProperties:
            type: number
            format: double
          description: Seconds by stage.
        errors:
          type: array
          items:
            type: string
      required:
      - cluster
      - errors
      - queued_at
      - timings
      - uuid
    PasswordRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        current_password:
          type: string
          minLength: 1
        new_password:
          type: string
          minLength: 1
      required:
      - current_password
      - new_password
    PatchedChannelRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        workspace:
          type: string
          minLength: 1
          nullable: true
          description: Null for the approvers.
        url:
          type: string
          writeOnly: true
          minLength: 1
          description: An apprise URL. Needed when creating.
        enabled:
          type: boolean
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedClusterRequest:
      type: object
      description: Secrets are never returned. In an edit, one that is left out is
        kept, and an empty one is removed.
      properties:
        name:
          type: string
          minLength: 1
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        connection:
          $ref: '#/components/schemas/ConnectionEnum'
        prometheus_url:
          type: string
          maxLength: 500
        prometheus_ca:
          type: string
          title: Prometheus CA certificate
        prometheus_selector:
          type: string
          title: Label selector
          maxLength: 500
        automation_paused:
          type: boolean
          title: Pause automation in this cluster
        admission:
          $ref: '#/components/schemas/AdmissionEnum'
        kubeconfig:
          type: string
          writeOnly: true
          description: YAML or JSON, without exec, auth-provider or file paths.
        prometheus_token:
          type: string
          writeOnly: true
          description: A bearer token.
        prometheus_username:
          type: string
          writeOnly: true
          description: For basic authentication.
        prometheus_password:
          type: string
          writeOnly: true
          description: For basic authentication.
        prometheus_headers:
          type: object
          additionalProperties:
            type: string
          writeOnly: true
          description: Such as X-Scope-OrgID.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedGroupMappingRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        group:
          type: string
          minLength: 1
          maxLength: 255
        role:
          $ref: '#/components/schemas/MappedRoleEnum'
        workspace:
          type: string
          minLength: 1
          nullable: true
          description: For a workspace role only.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedNodeGroupRequest:
      type: object
      description: Null for `pool`, `location`, `capacity_type` or `gpus_per_node`
        goes back to what was discovered.
      properties:
        price_per_hour:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,4})?$
          nullable: true
          description: Dollars for one node. Null while it is not known.
        transfer_per_gpu_hour:
          type: string
          format: decimal
          pattern: ^-?\d{0,8}(?:\.\d{0,4})?$
          nullable: true
        pool:
          type: string
          nullable: true
        location:
          type: string
          nullable: true
        capacity_type:
          nullable: true
          oneOf:
          - $ref: '#/components/schemas/CapacityTypeEnum'
          - $ref: '#/components/schemas/NullEnum'
        gpus_per_node:
          type: integer
          nullable: true
          description: 0 while it is not known.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedPolicyRuleRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 100
        policy:
          type: string
          minLength: 1
          description: real-time, batch, protected, or a ScaleToZero or Sharing policy.
        tag:
          oneOf:
          - type: string
            pattern: ^[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?$
            maxLength: 63
          - type: string
            maxLength: 0
        precedence:
          type: integer
          nullable: true
          description: 1 is first. Left out, it goes last. If taken, the others shift.
        rules:
          description: 'Any of [{identifiers: all of [{source, key, value}]}].'
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedPriorityRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        gpu_priority:
          type: boolean
          description: Whether priority applies to workloads with GPUs.
        cpu_priority:
          type: boolean
          description: Whether it applies to workloads without GPUs.
        defaults:
          type: object
          properties:
            container_instance:
              type: string
              enum:
              - high
              - low
            inference_service:
              type: string
              enum:
              - high
              - low
            custom_service:
              type: string
              enum:
              - high
              - low
          description: An edit changes only the types that it names.
        high_label:
          type: string
          minLength: 1
          maxLength: 30
        low_label:
          type: string
          minLength: 1
          maxLength: 30
        high_value:
          type: integer
          maximum: 1000000000
          minimum: -2147483648
          description: The value of gpuportal-high.
        low_value:
          type: integer
          maximum: 1000000000
          minimum: -2147483648
          description: The value of gpuportal-low. One above 0 is saved as 0.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedProjectRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        workspace:
          type: string
          minLength: 1
        namespaces:
          type: array
          items:
            type: string
          description: Some of its workspace's.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedQueueRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        cluster:
          type: string
          minLength: 1
          description: The cluster's name. May be left out while there is only one.
        name:
          type: string
          minLength: 1
          description: Fixed once the queue exists.
        alias:
          type: string
        weight:
          type: integer
        recyclable:
          type: boolean
          description: Whether policies may stop work in it. Left out, it starts as
            `reclaimable`.
        workspaces:
          type: array
          items:
            type: string
            minLength: 1
          description: None means anyone.
        reclaimable:
          type: boolean
          description: Whether other queues may take back what it borrowed. Left out,
            it starts as `recyclable`.
        capability:
          type: object
          additionalProperties:
            type: string
            minLength: 1
        deserved:
          type: object
          additionalProperties:
            type: string
            minLength: 1
        guarantee:
          type: object
          additionalProperties:
            type: string
            minLength: 1
        priority:
          type: integer
        parent:
          type: string
          maxLength: 253
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedSchedulingPolicyRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 200
        cluster:
          type: string
          minLength: 1
          description: The cluster's name. May be left out while there is only one.
        volcano_version:
          allOf:
          - $ref: '#/components/schemas/VolcanoVersionEnum'
          description: |-
            The template. By default, the cluster's version.

            * `1.7` - 1.7
            * `1.8` - 1.8
            * `1.9` - 1.9
            * `1.10` - 1.10
            * `1.11` - 1.11
            * `1.12` - 1.12
            * `1.13` - 1.13
            * `1.14` - 1.14
            * `1.15` - 1.15
        namespace:
          type: string
          minLength: 1
          description: Picks the scheduler. By default, its own namespace.
        config:
          type: string
          minLength: 1
          description: Volcano's YAML, or a ConfigMap. By default, the template's.
        note:
          type: string
          writeOnly: true
          description: Kept with the version.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedSettingsRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        automation_paused:
          type: boolean
          title: Pause automation everywhere
          description: Nothing is stopped in any cluster, approved or not. Reverts
            still run.
        max_automatic_stops:
          type: integer
          maximum: 10000
          minimum: 0
          title: Automatic stops per 15 minutes
          description: For each cluster. The longest idle go first, and the rest wait.
        alarm_above_percent:
          type: integer
          maximum: 100
          minimum: 1
          title: Raise the alarm above (%)
          description: When more than this share of a cluster's GPU workloads turn
            idle within an hour, broken metrics are the likelier cause, so stops need
            approval until an admin clears the alarm. 100 turns it off.
        alarm_min_workloads:
          type: integer
          maximum: 1000000
          minimum: 1
          title: Fewest workloads for the alarm
          description: A cluster with fewer GPU workloads never raises it.
        ignore_user_exemptions:
          type: boolean
          title: Ignore users' own exemptions
          description: Disregard gpuportal/exempt-until, gpuportal/policy and gpuportal/type
            on workloads.
        workspaces_may_tighten_limits:
          type: boolean
          description: Where both set a limit, the stricter one holds. Otherwise the
            global one does, even when looser.
        config_policy_exempt_namespaces:
          type: array
          items:
            type: string
          description: Workspace roles see only their own.
        default_mode:
          allOf:
          - $ref: '#/components/schemas/DefaultModeEnum'
          description: |-
            For GPU policies that name no mode of their own.

            * `Recommend` - Recommend
            * `Approve` - Approve
            * `Automatic` - Automatic
        defaultMode:
          allOf:
          - $ref: '#/components/schemas/DefaultModeEnum'
          description: |-
            Another name for default_mode.

            * `Recommend` - Recommend
            * `Approve` - Approve
            * `Automatic` - Automatic
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedStrategyRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          description: Made from the type and scope if left out.
          maxLength: 200
        type:
          $ref: '#/components/schemas/StrategyTypeEnum'
        workspace:
          type: string
          nullable: true
          minLength: 1
          description: For workspace and project types.
        project:
          type: string
          nullable: true
          minLength: 1
          description: One of that workspace's projects.
        scope:
          $ref: '#/components/schemas/ScopeEnum'
        compute_below:
          type: number
          format: double
        memory_below:
          type: number
          format: double
          nullable: true
          description: Percent. Null leaves memory out, for model servers that hold
            it while unused.
        duration_hours:
          type: number
          format: double
        mode:
          $ref: '#/components/schemas/ModeEnum'
        notice_minutes:
          type: integer
          maximum: 10080
          minimum: 0
        include_cpu_workloads:
          type: boolean
        only_when_needed:
          type: boolean
        local_data_is_scratch:
          type: boolean
        enabled:
          type: boolean
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedUserRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        username:
          type: string
          minLength: 1
          maxLength: 150
        password:
          type: string
          writeOnly: true
          minLength: 1
          description: Without one, the user cannot sign in.
        email:
          oneOf:
          - type: string
            format: email
            maxLength: 254
          - type: string
            maxLength: 0
        role:
          title: Platform role
          oneOf:
          - $ref: '#/components/schemas/PlatformRoleEnum'
          - $ref: '#/components/schemas/BlankEnum'
        is_active:
          type: boolean
          title: Active
        memberships:
          type: array
          items:
            $ref: '#/components/schemas/MembershipRequest'
          description: In an edit, the list replaces the present one.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PatchedWorkspaceRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        namespaces:
          type: array
          items:
            type: string
        checkpoint_storage:
          nullable: true
          description: The default for its experiments. Replies hide its credentials.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
    PlatformRoleEnum:
      enum:
      - platform_admin
      - approver
      - viewer
      type: string
      description: |-
        * `platform_admin` - Platform admin
        * `approver` - Approver
        * `viewer` - Viewer
    Pod:
      type: object
      properties:
        name:
          type: string
        uid:
          type: string
        node:
          type: string
        gpus:
          type: integer
        gpu_cards:
          type: number
          format: double
        running_since:
          type: string
          format: date-time
          nullable: true
        ended_at:
          type: string
          format: date-time
          nullable: true
      required:
      - gpu_cards
      - gpus
      - name
      - uid
    PolicyChoiceRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        comment:
          type: string
          default: ''
          maxLength: 1000
        policy:
          type: string
          minLength: 1
          maxLength: 253
      required:
      - policy
    PolicyRule:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          maxLength: 100
        policy:
          type: string
          description: real-time, batch, protected, or a ScaleToZero or Sharing policy.
        tag:
          oneOf:
          - type: string
            pattern: ^[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?$
            maxLength: 63
          - type: string
            maxLength: 0
        precedence:
          type: integer
          nullable: true
          description: 1 is first. Left out, it goes last. If taken, the others shift.
        rules:
          description: 'Any of [{identifiers: all of [{source, key, value}]}].'
        matches:
          type: integer
          readOnly: true
          description: How many workloads it matched in the last pass.
        applies_to:
          type: integer
          readOnly: true
          description: How many of those got their policy from it.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - applies_to
      - created_at
      - matches
      - name
      - policy
      - rules
      - updated_at
      - uuid
    PolicyRuleRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 100
        policy:
          type: string
          minLength: 1
          description: real-time, batch, protected, or a ScaleToZero or Sharing policy.
        tag:
          oneOf:
          - type: string
            pattern: ^[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?$
            maxLength: 63
          - type: string
            maxLength: 0
        precedence:
          type: integer
          nullable: true
          description: 1 is first. Left out, it goes last. If taken, the others shift.
        rules:
          description: 'Any of [{identifiers: all of [{source, key, value}]}].'
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
      required:
      - name
      - policy
      - rules
    PortalStatus:
      type: object
      properties:
        problems:
          type: array
          items:
            type: string
          description: Empty when all is well.
        processes:
          type: array
          items:
            $ref: '#/components/schemas/Process'
        clusters:
          type: array
          items:
            $ref: '#/components/schemas/ClusterPasses'
        failing_channels:
          type: array
          items:
            type: string
      required:
      - clusters
      - failing_channels
      - problems
      - processes
    Preview:
      type: object
      properties:
        impact:
          allOf:
          - $ref: '#/components/schemas/Impact'
          nullable: true
          description: Of saving it. Null if saving would be refused.
        gpus_freed:
          type: number
          format: double
        workloads:
          type: array
          items:
            $ref: '#/components/schemas/PreviewRow'
        errors:
          type: array
          items:
            type: string
      required:
      - errors
      - gpus_freed
      - impact
      - workloads
    PreviewRow:
      type: object
      properties:
        cluster:
          type: string
        namespace:
          type: string
        name:
          type: string
        kind:
          type: string
        gpus:
          type: number
          format: double
        outcome:
          $ref: '#/components/schemas/PreviewRowOutcomeEnum'
        reason:
          type: string
        undoable:
          type: boolean
        losses:
          type: array
          items:
            type: string
        needs_approval:
          type: boolean
          description: Its stop waits for a person, whatever the mode.
      required:
      - cluster
      - gpus
      - kind
      - losses
      - name
      - namespace
      - needs_approval
      - outcome
      - reason
      - undoable
    PreviewRowOutcomeEnum:
      enum:
      - stop
      - notice
      - spared
      type: string
      description: |-
        * `stop` - stop
        * `notice` - notice
        * `spared` - spared
    PriceFileRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        csv:
          type: string
          default: ''
    PriceImport:
      type: object
      properties:
        saved:
          type: boolean
        changes:
          type: array
          items:
            $ref: '#/components/schemas/Repricing'
        unchanged:
          type: integer
        ignored_columns:
          type: array
          items:
            type: string
      required:
      - changes
      - ignored_columns
      - saved
      - unchanged
    Priority:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        gpu_priority:
          type: boolean
          description: Whether priority applies to workloads with GPUs.
        cpu_priority:
          type: boolean
          description: Whether it applies to workloads without GPUs.
        defaults:
          type: object
          properties:
            container_instance:
              type: string
              enum:
              - high
              - low
            inference_service:
              type: string
              enum:
              - high
              - low
            custom_service:
              type: string
              enum:
              - high
              - low
          description: An edit changes only the types that it names.
        high_label:
          type: string
          maxLength: 30
        low_label:
          type: string
          maxLength: 30
        high_value:
          type: integer
          maximum: 1000000000
          minimum: -2147483648
          description: The value of gpuportal-high.
        low_value:
          type: integer
          maximum: 1000000000
          minimum: -2147483648
          description: The value of gpuportal-low. One above 0 is saved as 0.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        warnings:
          type: array
          items:
            type: string
          readOnly: true
          description: Where the policy does not hold, and why.
      required:
      - warnings
    PriorityChange:
      type: object
      properties:
        priority_class:
          type: string
        priority_value:
          type: integer
        changed:
          type: boolean
          description: False for a dry run, and if it already had this priority.
        restarts:
          type: integer
          description: How many pods restart.
        effect:
          type: string
      required:
      - changed
      - effect
      - priority_class
      - priority_value
      - restarts
    PriorityChoice:
      type: object
      properties:
        value:
          type: string
          description: high or low.
        label:
          type: string
        priority_class:
          type: string
          description: What to write as the pods' priorityClassName.
        priority_value:
          type: integer
      required:
      - label
      - priority_class
      - priority_value
      - value
    PriorityOptions:
      type: object
      properties:
        enabled:
          type: boolean
          description: Whether its switch is on. If not, there are no choices.
        choices:
          type: array
          items:
            $ref: '#/components/schemas/PriorityChoice'
        default:
          type: string
          nullable: true
          description: The value of a choice. Null if its type has none.
      required:
      - choices
      - default
      - enabled
    PriorityOrderEnum:
      enum:
      - higher_wins
      - lower_wins
      type: string
      description: |-
        * `higher_wins` - higher_wins
        * `lower_wins` - lower_wins
    PriorityRank:
      type: object
      properties:
        priority_class:
          type: string
          description: Empty for work without a class.
        label:
          type: string
        value:
          type: integer
        can_evict:
          type: array
          items:
            type: string
          description: The labels of those below it.
      required:
      - can_evict
      - label
      - priority_class
      - value
    PriorityRanking:
      type: object
      properties:
        clusters:
          type: array
          items:
            type: string
        was_read:
          type: boolean
          description: If not, the ranks are what the policy asks for.
        ranks:
          type: array
          items:
            $ref: '#/components/schemas/PriorityRank'
      required:
      - clusters
      - ranks
      - was_read
    PriorityRankings:
      type: object
      properties:
        rankings:
          type: array
          items:
            $ref: '#/components/schemas/PriorityRanking'
      required:
      - rankings
    Process:
      type: object
      properties:
        role:
          type: string
          description: worker or beat.
        name:
          type: string
        alive:
          type: boolean
        started_at:
          type: string
          format: date-time
        seen_at:
          type: string
          format: date-time
      required:
      - alive
      - name
      - role
      - seen_at
      - started_at
    Project:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        workspace:
          type: string
        namespaces:
          type: array
          items:
            type: string
          description: Some of its workspace's.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - name
      - updated_at
      - uuid
      - workspace
    ProjectRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        workspace:
          type: string
          minLength: 1
        namespaces:
          type: array
          items:
            type: string
          description: Some of its workspace's.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
      required:
      - name
      - workspace
    ProviderEnum:
      enum:
      - cluster-api
      - karpenter
      - none
      type: string
      description: |-
        * `cluster-api` - Cluster API
        * `karpenter` - Karpenter
        * `none` - None
    Queue:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        cluster:
          type: string
          description: The cluster's name. May be left out while there is only one.
        name:
          type: string
          description: Fixed once the queue exists.
        alias:
          type: string
        weight:
          type: integer
        recyclable:
          type: boolean
          description: Whether policies may stop work in it. Left out, it starts as
            `reclaimable`.
        workspaces:
          type: array
          items:
            type: string
          description: None means anyone.
        reclaimable:
          type: boolean
          description: Whether other queues may take back what it borrowed. Left out,
            it starts as `recyclable`.
        capability:
          type: object
          additionalProperties:
            type: string
        deserved:
          type: object
          additionalProperties:
            type: string
        guarantee:
          type: object
          additionalProperties:
            type: string
        priority:
          type: integer
        parent:
          type: string
          maxLength: 253
        state:
          allOf:
          - $ref: '#/components/schemas/QueueStateEnum'
          readOnly: true
        creator:
          type: string
          readOnly: true
          description: Empty if made elsewhere.
        allocated:
          allOf:
          - $ref: '#/components/schemas/Allocated'
          readOnly: true
        gpu_devices:
          type: integer
          readOnly: true
          description: Allocated, as its cap on GPUs counts them.
        jobs:
          allOf:
          - $ref: '#/components/schemas/JobCounts'
          readOnly: true
        share_percent:
          type: number
          format: double
          readOnly: true
          nullable: true
        ignored:
          type: object
          additionalProperties:
            type: string
          readOnly: true
          description: 'By field: why the live scheduler configuration gives it no
            effect.'
        synced_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        stale:
          type: boolean
          readOnly: true
          description: The cluster did not answer the last sync.
        warnings:
          type: array
          items:
            type: string
          readOnly: true
          description: 'In the reply to a save: what will not hold, and why.'
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - allocated
      - created_at
      - creator
      - gpu_devices
      - ignored
      - jobs
      - name
      - share_percent
      - stale
      - state
      - synced_at
      - updated_at
      - uuid
      - warnings
    QueueRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        cluster:
          type: string
          minLength: 1
          description: The cluster's name. May be left out while there is only one.
        name:
          type: string
          minLength: 1
          description: Fixed once the queue exists.
        alias:
          type: string
        weight:
          type: integer
        recyclable:
          type: boolean
          description: Whether policies may stop work in it. Left out, it starts as
            `reclaimable`.
        workspaces:
          type: array
          items:
            type: string
            minLength: 1
          description: None means anyone.
        reclaimable:
          type: boolean
          description: Whether other queues may take back what it borrowed. Left out,
            it starts as `recyclable`.
        capability:
          type: object
          additionalProperties:
            type: string
            minLength: 1
        deserved:
          type: object
          additionalProperties:
            type: string
            minLength: 1
        guarantee:
          type: object
          additionalProperties:
            type: string
            minLength: 1
        priority:
          type: integer
        parent:
          type: string
          maxLength: 253
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
      required:
      - name
    QueueStateEnum:
      enum:
      - open
      - closing
      - closed
      - unknown
      - not_ready
      type: string
      description: |-
        * `open` - Open
        * `closing` - Closing
        * `closed` - Closed
        * `unknown` - Unknown
        * `not_ready` - Not ready
    ReachingPolicy:
      type: object
      properties:
        type:
          type: string
        uuid:
          type: string
          format: uuid
        name:
          type: string
        mode:
          type: string
        outcome:
          type: string
          description: What the policy makes of the workload.
      required:
      - mode
      - name
      - outcome
      - type
      - uuid
    Reclaimed:
      type: object
      properties:
        stops:
          type: integer
        gpus:
          type: number
          format: double
      required:
      - gpus
      - stops
    ReclaimedRequest:
      type: object
      properties:
        stops:
          type: integer
        gpus:
          type: number
          format: double
      required:
      - gpus
      - stops
    Replay:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        policy_type:
          type: string
          maxLength: 40
        policy_name:
          type: string
        policy_uuid:
          type: string
          format: uuid
          nullable: true
        days:
          allOf:
          - $ref: '#/components/schemas/DaysEnum'
          minimum: 0
          maximum: 9223372036854775807
        thresholds: {}
        durations_hours: {}
        state:
          $ref: '#/components/schemas/ReplayStateEnum'
        progress_percent:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        stage:
          type: string
        error:
          type: string
        requested_by:
          type: string
          maxLength: 150
        created_at:
          type: string
          format: date-time
          readOnly: true
        finished_at:
          type: string
          format: date-time
          nullable: true
      required:
      - created_at
      - days
      - durations_hours
      - policy_name
      - policy_type
      - requested_by
      - thresholds
      - uuid
    ReplayDetail:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        policy_type:
          type: string
          maxLength: 40
        policy_name:
          type: string
        policy_uuid:
          type: string
          format: uuid
          nullable: true
        days:
          allOf:
          - $ref: '#/components/schemas/DaysEnum'
          minimum: 0
          maximum: 9223372036854775807
        thresholds: {}
        durations_hours: {}
        state:
          $ref: '#/components/schemas/ReplayStateEnum'
        progress_percent:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        stage:
          type: string
        error:
          type: string
        requested_by:
          type: string
          maxLength: 150
        created_at:
          type: string
          format: date-time
          readOnly: true
        finished_at:
          type: string
          format: date-time
          nullable: true
        definition: {}
        result:
          nullable: true
      required:
      - created_at
      - days
      - definition
      - durations_hours
      - policy_name
      - policy_type
      - requested_by
      - thresholds
      - uuid
    ReplayRequestRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        policy_type:
          type: string
          minLength: 1
          description: recycle-strategy or gpu-policy.
        policy:
          type: string
          format: uuid
          description: A saved policy.
        draft:
          type: object
          additionalProperties: {}
          description: 'A strategy''s fields or a ScaleToZero manifest: a new policy,
            or the saved one''s edit.'
        days:
          type: integer
          description: 7 or 14. By default 7, or 14 for a duration over 3 days.
        thresholds:
          type: array
          items:
            type: number
            format: double
          description: Compute thresholds to compare, in percent.
          maxItems: 100
        durations_hours:
          type: array
          items:
            type: number
            format: double
          description: Each is tried with each threshold.
          maxItems: 100
      required:
      - policy_type
    ReplayStateEnum:
      enum:
      - queued
      - running
      - done
      - failed
      type: string
      description: |-
        * `queued` - Queued
        * `running` - Running
        * `done` - Done
        * `failed` - Failed
    Report:
      type: object
      properties:
        start:
          type: string
          format: date
        end:
          type: string
          format: date
        by:
          type: string
        counted_until:
          type: string
          format: date-time
          nullable: true
        total:
          $ref: '#/components/schemas/ReportLine'
        rows:
          type: array
          items:
            $ref: '#/components/schemas/ReportLine'
      required:
      - by
      - counted_until
      - end
      - rows
      - start
      - total
    ReportLine:
      type: object
      properties:
        name:
          type: string
        allocated_hours:
          type: number
          format: double
        used_hours:
          type: number
          format: double
        idle_hours:
          type: number
          format: double
        unknown_hours:
          type: number
          format: double
          description: Held while the metrics had a gap.
        estimated_reclaimed_hours:
          type: number
          format: double
        estimated_allocated_dollars:
          type: number
          format: double
          nullable: true
        estimated_used_dollars:
          type: number
          format: double
          nullable: true
        estimated_idle_dollars:
          type: number
          format: double
          nullable: true
        estimated_reclaimed_dollars:
          type: number
          format: double
          nullable: true
        unpriced_hours:
          type: number
          format: double
          description: Allocated hours that the dollars leave out.
        unpriced_reclaimed_hours:
          type: number
          format: double
      required:
      - allocated_hours
      - estimated_allocated_dollars
      - estimated_idle_dollars
      - estimated_reclaimed_dollars
      - estimated_reclaimed_hours
      - estimated_used_dollars
      - idle_hours
      - name
      - unknown_hours
      - unpriced_hours
      - unpriced_reclaimed_hours
      - used_hours
    Repricing:
      type: object
      properties:
        line:
          type: integer
        uuid:
          type: string
          format: uuid
        cluster:
          type: string
        name:
          type: string
        before:
          $ref: '#/components/schemas/Amounts'
        after:
          $ref: '#/components/schemas/Amounts'
      required:
      - after
      - before
      - cluster
      - line
      - name
      - uuid
    Restoration:
      type: object
      properties:
        dry_run:
          type: boolean
        count:
          type: integer
        workloads:
          type: array
          items:
            $ref: '#/components/schemas/RestoredWorkload'
        skipped:
          type: array
          items:
            $ref: '#/components/schemas/RestoredWorkload'
      required:
      - count
      - dry_run
      - skipped
      - workloads
    RestorePolicyRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        comment:
          type: string
          default: ''
          maxLength: 1000
        cluster:
          type: string
          minLength: 1
          description: The cluster's name. May be left out while there is only one.
        namespace:
          type: string
          minLength: 1
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
        dry_run:
          type: boolean
          default: false
          description: Say what it would touch, and change nothing.
        restart_pods:
          type: boolean
          default: false
          description: Also remove the annotation from pod templates.
        workload:
          type: string
          format: uuid
          description: One workload, in place of cluster and namespace.
    RestoredWorkload:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
        namespace:
          type: string
        name:
          type: string
        restarts:
          type: integer
          description: How many pods restart.
        reason:
          type: string
          description: Why it was skipped.
      required:
      - name
      - namespace
      - reason
      - restarts
      - uuid
    Reverted:
      type: object
      properties:
        detail:
          type: string
      required:
      - detail
    RuleMatch:
      type: object
      properties:
        cluster:
          type: string
        namespace:
          type: string
        name:
          type: string
        kind:
          type: string
        outcome:
          type: string
          description: applies, overridden, outranked, unknown, no_match
        reason:
          type: string
      required:
      - cluster
      - kind
      - name
      - namespace
      - outcome
      - reason
    RulePreview:
      type: object
      properties:
        matches:
          type: integer
        applies_to:
          type: integer
        workloads:
          type: array
          items:
            $ref: '#/components/schemas/RuleMatch'
        errors:
          type: array
          items:
            type: string
      required:
      - applies_to
      - errors
      - matches
      - workloads
    SavedConfig:
      type: object
      properties:
        constraints:
          type: object
          additionalProperties: {}
          description: priority_limit and resources.max_slots.
        invariant_config:
          type: object
          additionalProperties: {}
          description: Laid over the user's own configuration.
        warnings:
          type: array
          items:
            type: string
        diff:
          type: string
          description: In a dry run.
        would_not_pass:
          type: array
          items:
            $ref: '#/components/schemas/FailingWorkload'
          description: In a dry run.
        unchecked_clusters:
          type: array
          items:
            type: string
          description: 'In a dry run: those that could not be read in full.'
      required:
      - warnings
    SchedulingAdoptRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        fingerprint:
          type: string
          minLength: 1
          description: The fingerprint that came with the diff. If the ConfigMap has
            changed since, that is a conflict.
        note:
          type: string
          writeOnly: true
          description: Kept with the version.
    SchedulingChecked:
      type: object
      properties:
        config:
          type: string
          description: As it would be saved.
        warnings:
          type: array
          items:
            type: string
      required:
      - config
      - warnings
    SchedulingDiff:
      type: object
      properties:
        diff:
          type: string
          description: Lines marked with - and +, and those around them. Empty if
            none differ.
      required:
      - diff
    SchedulingDisableRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        restore:
          type: boolean
          default: true
          description: False leaves the ConfigMap as it is.
    SchedulingEnableRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        fingerprint:
          type: string
          minLength: 1
          description: The fingerprint that came with the diff. If the ConfigMap has
            changed since, that is a conflict.
        confirm:
          type: boolean
          default: false
          description: Needed when the plan has a question.
        version:
          type: integer
          description: If given, a stale one is a conflict.
    SchedulingLive:
      type: object
      properties:
        scheduler:
          type: string
        namespace:
          type: string
        scheduler_names:
          type: array
          items:
            type: string
        scheduler_version:
          type: string
        config_map:
          type: string
        config:
          type: string
          nullable: true
        problem:
          type: string
      required:
      - config
      - config_map
      - namespace
      - problem
      - scheduler
      - scheduler_names
      - scheduler_version
    SchedulingPlan:
      type: object
      properties:
        diff:
          type: string
          description: Lines marked with - and +, and those around them. Empty if
            none differ.
        scheduler:
          type: string
        other_namespaces:
          type: array
          items:
            type: string
          description: Those with work for the same scheduler.
        question:
          type: string
          description: Why enabling needs confirm. Empty when it does not.
        replaces:
          type: string
          nullable: true
          description: The policy that would be disabled.
        warnings:
          type: array
          items:
            type: string
        fingerprint:
          type: string
      required:
      - diff
      - fingerprint
      - other_namespaces
      - question
      - replaces
      - scheduler
      - warnings
    SchedulingPolicy:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          maxLength: 200
        cluster:
          type: string
          description: The cluster's name. May be left out while there is only one.
        volcano_version:
          allOf:
          - $ref: '#/components/schemas/VolcanoVersionEnum'
          description: |-
            The template. By default, the cluster's version.

            * `1.7` - 1.7
            * `1.8` - 1.8
            * `1.9` - 1.9
            * `1.10` - 1.10
            * `1.11` - 1.11
            * `1.12` - 1.12
            * `1.13` - 1.13
            * `1.14` - 1.14
            * `1.15` - 1.15
        namespace:
          type: string
          description: Picks the scheduler. By default, its own namespace.
        config:
          type: string
          description: Volcano's YAML, or a ConfigMap. By default, the template's.
        enabled:
          type: boolean
          readOnly: true
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        warnings:
          type: array
          items:
            type: string
          readOnly: true
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - enabled
      - name
      - updated_at
      - uuid
      - warnings
    SchedulingPolicyRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 200
        cluster:
          type: string
          minLength: 1
          description: The cluster's name. May be left out while there is only one.
        volcano_version:
          allOf:
          - $ref: '#/components/schemas/VolcanoVersionEnum'
          description: |-
            The template. By default, the cluster's version.

            * `1.7` - 1.7
            * `1.8` - 1.8
            * `1.9` - 1.9
            * `1.10` - 1.10
            * `1.11` - 1.11
            * `1.12` - 1.12
            * `1.13` - 1.13
            * `1.14` - 1.14
            * `1.15` - 1.15
        namespace:
          type: string
          minLength: 1
          description: Picks the scheduler. By default, its own namespace.
        config:
          type: string
          minLength: 1
          description: Volcano's YAML, or a ConfigMap. By default, the template's.
        note:
          type: string
          writeOnly: true
          description: Kept with the version.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
      required:
      - name
    SchedulingReapplyRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        fingerprint:
          type: string
          minLength: 1
          description: The fingerprint that came with the diff. If the ConfigMap has
            changed since, that is a conflict.
    SchedulingRollbackRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        version:
          type: integer
          description: The version to go back to.
        current_version:
          type: integer
          description: If given, a stale one is a conflict.
        note:
          type: string
          writeOnly: true
          description: Kept with the version.
      required:
      - version
    SchedulingStateEnum:
      enum:
      - disabled
      - writing
      - written
      - drifted
      - missing
      type: string
      description: |-
        * `disabled` - Disabled
        * `writing` - Being written
        * `written` - Written
        * `drifted` - Changed outside the portal
        * `missing` - Scheduler missing
    SchedulingStatus:
      type: object
      properties:
        state:
          $ref: '#/components/schemas/SchedulingStateEnum'
        detail:
          type: string
        checked_at:
          type: string
          format: date-time
        config_map:
          type: string
        scheduler:
          type: string
          nullable: true
        written_at:
          type: string
          format: date-time
          nullable: true
        load:
          $ref: '#/components/schemas/LoadEnum'
        load_detail:
          type: string
        restart:
          type: string
          description: Empty unless the scheduler has restarted since the write.
        roll_back_to:
          type: integer
          nullable: true
          description: After a restart, the version before this one.
        drift:
          type: string
          nullable: true
          description: From what the portal wrote to what is there now.
        fingerprint:
          type: string
      required:
      - checked_at
      - config_map
      - detail
      - drift
      - fingerprint
      - load
      - load_detail
      - restart
      - roll_back_to
      - scheduler
      - state
      - written_at
    SchedulingTemplate:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        volcano_version:
          $ref: '#/components/schemas/VolcanoVersionEnum'
        config:
          type: string
      required:
      - config
      - volcano_version
    SchedulingTemplateRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        volcano_version:
          $ref: '#/components/schemas/VolcanoVersionEnum'
        config:
          type: string
          minLength: 1
      required:
      - config
      - volcano_version
    SchedulingVersion:
      type: object
      properties:
        version:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        created_at:
          type: string
          format: date-time
        author:
          type: string
          maxLength: 253
        note:
          type: string
        name:
          type: string
          maxLength: 200
        volcano_version:
          type: string
          maxLength: 10
        namespace:
          type: string
          maxLength: 63
        config:
          type: string
          readOnly: true
      required:
      - author
      - config
      - created_at
      - name
      - namespace
      - version
      - volcano_version
    ScopeEnum:
      enum:
      - container_instance
      - training_job
      - inference_service
      - fine_tuning_job
      type: string
      description: |-
        * `container_instance` - Container instance
        * `training_job` - Training job
        * `inference_service` - Inference service
        * `fine_tuning_job` - Fine-tuning job
    Settings:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        automation_paused:
          type: boolean
          title: Pause automation everywhere
          description: Nothing is stopped in any cluster, approved or not. Reverts
            still run.
        max_automatic_stops:
          type: integer
          maximum: 10000
          minimum: 0
          title: Automatic stops per 15 minutes
          description: For each cluster. The longest idle go first, and the rest wait.
        alarm_above_percent:
          type: integer
          maximum: 100
          minimum: 1
          title: Raise the alarm above (%)
          description: When more than this share of a cluster's GPU workloads turn
            idle within an hour, broken metrics are the likelier cause, so stops need
            approval until an admin clears the alarm. 100 turns it off.
        alarm_min_workloads:
          type: integer
          maximum: 1000000
          minimum: 1
          title: Fewest workloads for the alarm
          description: A cluster with fewer GPU workloads never raises it.
        ignore_user_exemptions:
          type: boolean
          title: Ignore users' own exemptions
          description: Disregard gpuportal/exempt-until, gpuportal/policy and gpuportal/type
            on workloads.
        workspaces_may_tighten_limits:
          type: boolean
          description: Where both set a limit, the stricter one holds. Otherwise the
            global one does, even when looser.
        config_policy_exempt_namespaces:
          type: array
          items:
            type: string
          description: Workspace roles see only their own.
        default_mode:
          allOf:
          - $ref: '#/components/schemas/DefaultModeEnum'
          description: |-
            For GPU policies that name no mode of their own.

            * `Recommend` - Recommend
            * `Approve` - Approve
            * `Automatic` - Automatic
        defaultMode:
          allOf:
          - $ref: '#/components/schemas/DefaultModeEnum'
          description: |-
            Another name for default_mode.

            * `Recommend` - Recommend
            * `Approve` - Approve
            * `Automatic` - Automatic
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - updated_at
    Share:
      type: object
      properties:
        name:
          type: string
        percent_before:
          type: number
          format: double
          nullable: true
        percent_after:
          type: number
          format: double
          nullable: true
        gpus_before:
          type: number
          format: double
          nullable: true
        gpus_after:
          type: number
          format: double
          nullable: true
      required:
      - gpus_after
      - gpus_before
      - name
      - percent_after
      - percent_before
    Shares:
      type: object
      properties:
        gpus:
          type: integer
          description: In the whole cluster, at the last pass.
        shares:
          type: array
          items:
            $ref: '#/components/schemas/Share'
        ignored:
          type: object
          additionalProperties:
            type: string
      required:
      - gpus
      - ignored
      - shares
    SnoozeRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        comment:
          type: string
          default: ''
          maxLength: 1000
        hours:
          type: number
          format: double
          default: 24.0
          description: At most 72.
    Strategy:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          description: Made from the type and scope if left out.
          maxLength: 200
        type:
          $ref: '#/components/schemas/StrategyTypeEnum'
        workspace:
          type: string
          nullable: true
          description: For workspace and project types.
        project:
          type: string
          nullable: true
          description: One of that workspace's projects.
        scope:
          $ref: '#/components/schemas/ScopeEnum'
        compute_below:
          type: number
          format: double
        memory_below:
          type: number
          format: double
          nullable: true
          description: Percent. Null leaves memory out, for model servers that hold
            it while unused.
        duration_hours:
          type: number
          format: double
        mode:
          $ref: '#/components/schemas/ModeEnum'
        notice_minutes:
          type: integer
          maximum: 10080
          minimum: 0
        include_cpu_workloads:
          type: boolean
        only_when_needed:
          type: boolean
        local_data_is_scratch:
          type: boolean
        enabled:
          type: boolean
        reclaimed:
          allOf:
          - $ref: '#/components/schemas/Reclaimed'
          readOnly: true
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - compute_below
      - created_at
      - duration_hours
      - memory_below
      - reclaimed
      - scope
      - type
      - updated_at
      - uuid
    StrategyRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          description: Made from the type and scope if left out.
          maxLength: 200
        type:
          $ref: '#/components/schemas/StrategyTypeEnum'
        workspace:
          type: string
          nullable: true
          minLength: 1
          description: For workspace and project types.
        project:
          type: string
          nullable: true
          minLength: 1
          description: One of that workspace's projects.
        scope:
          $ref: '#/components/schemas/ScopeEnum'
        compute_below:
          type: number
          format: double
        memory_below:
          type: number
          format: double
          nullable: true
          description: Percent. Null leaves memory out, for model servers that hold
            it while unused.
        duration_hours:
          type: number
          format: double
        mode:
          $ref: '#/components/schemas/ModeEnum'
        notice_minutes:
          type: integer
          maximum: 10080
          minimum: 0
        include_cpu_workloads:
          type: boolean
        only_when_needed:
          type: boolean
        local_data_is_scratch:
          type: boolean
        enabled:
          type: boolean
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
      required:
      - compute_below
      - duration_hours
      - memory_below
      - scope
      - type
    StrategyTypeEnum:
      enum:
      - platform
      - workspace
      - project
      type: string
      description: |-
        * `platform` - Platform
        * `workspace` - Workspace
        * `project` - Project
    Target:
      type: object
      properties:
        api_version:
          type: string
        kind:
          type: string
        namespace:
          type: string
        name:
          type: string
        uid:
          type: string
      required:
      - api_version
      - kind
      - name
      - namespace
      - uid
    Token:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          maxLength: 100
        user:
          type: string
          description: The caller, if left out.
        read_only:
          type: boolean
        expires_at:
          type: string
          format: date-time
          nullable: true
        created_at:
          type: string
          format: date-time
          readOnly: true
        last_used_at:
          type: string
          format: date-time
          readOnly: true
          nullable: true
      required:
      - created_at
      - last_used_at
      - name
      - uuid
    TokenRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 100
        user:
          type: string
          minLength: 1
          description: The caller, if left out.
        read_only:
          type: boolean
        expires_at:
          type: string
          format: date-time
          nullable: true
      required:
      - name
    TopicEnum:
      enum:
      - notice
      - stopped
      - put_back
      - waiting
      - failure
      - alarm
      - test
      type: string
      description: |-
        * `notice` - Notice
        * `stopped` - Stopped
        * `put_back` - Put back
        * `waiting` - Waiting for approval
        * `failure` - Failure
        * `alarm` - Alarm
        * `test` - Test
    Usage:
      type: object
      properties:
        points:
          type: array
          items:
            $ref: '#/components/schemas/UsagePoint'
      required:
      - points
    UsagePoint:
      type: object
      properties:
        at:
          type: string
          format: date-time
        compute:
          type: number
          format: double
          nullable: true
        memory:
          type: number
          format: double
          nullable: true
      required:
      - at
      - compute
      - memory
    User:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        username:
          type: string
          maxLength: 150
        email:
          oneOf:
          - type: string
            format: email
            maxLength: 254
          - type: string
            maxLength: 0
        role:
          title: Platform role
          oneOf:
          - $ref: '#/components/schemas/PlatformRoleEnum'
          - $ref: '#/components/schemas/BlankEnum'
        is_active:
          type: boolean
          title: Active
        memberships:
          type: array
          items:
            $ref: '#/components/schemas/Membership'
          description: In an edit, the list replaces the present one.
        identity:
          allOf:
          - $ref: '#/components/schemas/Identity'
          readOnly: true
          nullable: true
          description: For a user of single sign-on.
        last_login:
          type: string
          format: date-time
          readOnly: true
          nullable: true
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - identity
      - last_login
      - updated_at
      - username
      - uuid
    UserRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        username:
          type: string
          minLength: 1
          maxLength: 150
        password:
          type: string
          writeOnly: true
          minLength: 1
          description: Without one, the user cannot sign in.
        email:
          oneOf:
          - type: string
            format: email
            maxLength: 254
          - type: string
            maxLength: 0
        role:
          title: Platform role
          oneOf:
          - $ref: '#/components/schemas/PlatformRoleEnum'
          - $ref: '#/components/schemas/BlankEnum'
        is_active:
          type: boolean
          title: Active
        memberships:
          type: array
          items:
            $ref: '#/components/schemas/MembershipRequest'
          description: In an edit, the list replaces the present one.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
      required:
      - username
    Violation:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        cluster:
          type: string
        workspace:
          type: string
          nullable: true
        namespace:
          type: string
          maxLength: 63
        kind:
          type: string
        name:
          type: string
        workload:
          type: string
          format: uuid
          nullable: true
        outcome:
          $ref: '#/components/schemas/ViolationOutcomeEnum'
        message:
          type: string
        requested_by:
          type: string
        count:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        first_seen_at:
          type: string
          format: date-time
        last_seen_at:
          type: string
          format: date-time
        resolved_at:
          type: string
          format: date-time
          nullable: true
      required:
      - cluster
      - first_seen_at
      - kind
      - last_seen_at
      - message
      - name
      - namespace
      - outcome
      - uuid
      - workload
      - workspace
    ViolationOutcomeEnum:
      enum:
      - refused
      - warned
      - slipped_through
      type: string
      description: |-
        * `refused` - Refused
        * `warned` - Warned
        * `slipped_through` - Slipped through
    VolcanoVersionEnum:
      enum:
      - '1.7'
      - '1.8'
      - '1.9'
      - '1.10'
      - '1.11'
      - '1.12'
      - '1.13'
      - '1.14'
      - '1.15'
      type: string
      description: |-
        * `1.7` - 1.7
        * `1.8` - 1.8
        * `1.9` - 1.9
        * `1.10` - 1.10
        * `1.11` - 1.11
        * `1.12` - 1.12
        * `1.13` - 1.13
        * `1.14` - 1.14
        * `1.15` - 1.15
    Workload:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        cluster:
          type: string
        workspace:
          type: string
          nullable: true
        project:
          type: string
          nullable: true
        namespace:
          type: string
          maxLength: 63
        name:
          type: string
        api_version:
          type: string
        kind:
          type: string
        uid:
          type: string
        type:
          $ref: '#/components/schemas/WorkloadTypeEnum'
        status:
          $ref: '#/components/schemas/WorkloadStatusEnum'
        gpus:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        gpu_kinds:
          type: object
          additionalProperties:
            type: integer
        queue:
          type: string
        idle:
          $ref: '#/components/schemas/Idle'
        policies:
          type: array
          items:
            $ref: '#/components/schemas/ReachingPolicy'
        spared_because:
          type: string
        irreversible_because:
          type: string
        priority_class:
          type: string
        priority_value:
          type: integer
          maximum: 9223372036854775807
          minimum: -9223372036854775808
          format: int64
        priority_label:
          type: string
          readOnly: true
          description: The display name of its level, or else the name of its PriorityClass.
            Empty if it has none.
        policy:
          $ref: '#/components/schemas/Attachment'
        tags:
          type: array
          items:
            type: string
        losses:
          type: array
          items:
            type: string
          description: What a stop would lose, though the workload could be resumed.
        gpu_cards:
          type: number
          format: double
          description: '`gpus` counts devices. Here a slice or a share is its part
            of a card.'
        exempt_until:
          type: string
          format: date-time
          nullable: true
        first_seen_at:
          type: string
          format: date-time
          readOnly: true
        ended_at:
          type: string
          format: date-time
          nullable: true
        observed_at:
          type: string
          format: date-time
          nullable: true
      required:
      - api_version
      - cluster
      - first_seen_at
      - gpu_cards
      - gpu_kinds
      - idle
      - kind
      - losses
      - name
      - namespace
      - observed_at
      - policies
      - policy
      - priority_label
      - project
      - status
      - tags
      - type
      - uid
      - uuid
      - workspace
    WorkloadDetail:
      type: object
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        cluster:
          type: string
        workspace:
          type: string
          nullable: true
        project:
          type: string
          nullable: true
        namespace:
          type: string
          maxLength: 63
        name:
          type: string
        api_version:
          type: string
        kind:
          type: string
        uid:
          type: string
        type:
          $ref: '#/components/schemas/WorkloadTypeEnum'
        status:
          $ref: '#/components/schemas/WorkloadStatusEnum'
        gpus:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        gpu_kinds:
          type: object
          additionalProperties:
            type: integer
        queue:
          type: string
        idle:
          $ref: '#/components/schemas/Idle'
        policies:
          type: array
          items:
            $ref: '#/components/schemas/ReachingPolicy'
        spared_because:
          type: string
        irreversible_because:
          type: string
        priority_class:
          type: string
        priority_value:
          type: integer
          maximum: 9223372036854775807
          minimum: -9223372036854775808
          format: int64
        priority_label:
          type: string
          readOnly: true
          description: The display name of its level, or else the name of its PriorityClass.
            Empty if it has none.
        policy:
          $ref: '#/components/schemas/Attachment'
        tags:
          type: array
          items:
            type: string
        losses:
          type: array
          items:
            type: string
          description: What a stop would lose, though the workload could be resumed.
        gpu_cards:
          type: number
          format: double
          description: '`gpus` counts devices. Here a slice or a share is its part
            of a card.'
        exempt_until:
          type: string
          format: date-time
          nullable: true
        first_seen_at:
          type: string
          format: date-time
          readOnly: true
        ended_at:
          type: string
          format: date-time
          nullable: true
        observed_at:
          type: string
          format: date-time
          nullable: true
        pods:
          type: array
          items:
            $ref: '#/components/schemas/Pod'
        next:
          allOf:
          - $ref: '#/components/schemas/Outlook'
          readOnly: true
      required:
      - api_version
      - cluster
      - first_seen_at
      - gpu_cards
      - gpu_kinds
      - idle
      - kind
      - losses
      - name
      - namespace
      - next
      - observed_at
      - pods
      - policies
      - policy
      - priority_label
      - project
      - status
      - tags
      - type
      - uid
      - uuid
      - workspace
    WorkloadStatusEnum:
      enum:
      - running
      - waiting
      - stopped
      - ended
      type: string
      description: |-
        * `running` - Running
        * `waiting` - Waiting
        * `stopped` - Stopped
        * `ended` - Ended
    WorkloadTypeEnum:
      enum:
      - container_instance
      - training_job
      - inference_service
      - fine_tuning_job
      - custom_service
      type: string
      description: |-
        * `container_instance` - Container instance
        * `training_job` - Training job
        * `inference_service` - Inference service
        * `fine_tuning_job` - Fine-tuning job
        * `custom_service` - Custom service
    Workspace:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        uuid:
          type: string
          format: uuid
          readOnly: true
        name:
          type: string
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        namespaces:
          type: array
          items:
            type: string
        projects:
          type: array
          items:
            type: string
          readOnly: true
        checkpoint_storage:
          nullable: true
          description: The default for its experiments. Replies hide its credentials.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
        created_at:
          type: string
          format: date-time
          readOnly: true
        updated_at:
          type: string
          format: date-time
          readOnly: true
      required:
      - created_at
      - name
      - projects
      - updated_at
      - uuid
    WorkspaceRequest:
      type: object
      description: Refuses unknown fields. Read-only ones are ignored, so that a reply
        can be edited and sent back.
      properties:
        name:
          type: string
          minLength: 1
          pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
          maxLength: 63
        namespaces:
          type: array
          items:
            type: string
        checkpoint_storage:
          nullable: true
          description: The default for its experiments. Replies hide its credentials.
        version:
          type: integer
          description: When an edit gives the version that it is based on, a stale
            one is a conflict.
      required:
      - name
    WorkspaceRoleEnum:
      enum:
      - workspace_admin
      - workspace_member
      type: string
      description: |-
        * `workspace_admin` - Workspace admin
        * `workspace_member` - Workspace member
    WorkspaceUse:
      type: object
      properties:
        allocated:
          type: number
          format: double
        used:
          type: number
          format: double
        idle:
          type: number
          format: double
        holding_memory:
          type: number
          format: double
          description: Those of the idle ones that a memory threshold spares.
        unknown:
          type: number
          format: double
        workspace:
          type: string
          nullable: true
      required:
      - allocated
      - holding_memory
      - idle
      - unknown
      - used
      - workspace
  securitySchemes:
    bearerAuth:
      type: http
      scheme: bearer
