openapi: 3.1.0
info:
  title: crowdcal
  version: 0.1.0
  summary: The calibration server for crowdsensing
  description: >
    Sensors post raw readings, the server calibrates them against each other and against references, and each sensor
    fetches its calibration. The model is raw = offset + gain * true. `x-callers` lists the kinds of token that an
    operation takes. Every path also answers OPTIONS without a token, and HEAD where it answers GET. Any request body
    may be chunked or gzipped. docs/api.md explains the rest.
  license: {name: MIT, identifier: MIT}
servers:
  - url: http://127.0.0.1:8080
security:
  - bearer: []

paths:
  /health:
    get:
      operationId: getHealth
      summary: Whether the server is up
      security: []
      x-callers: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema:
                type: object
                required: [name, status]
                properties: {name: {const: crowdcal}, status: {const: pass}}

  /ready:
    get:
      operationId: getReady
      summary: Whether the server can store readings. It answers 503 while its disk is full or failing.
      security: []
      x-callers: []
      responses:
        "200":
          description: It can.
          content:
            application/json:
              schema: {type: object, required: [status], properties: {status: {const: ready}}}

  /metrics:
    get:
      operationId: getMetrics
      summary: Metrics for Prometheus. It also takes the token in CROWDCAL_METRICS_TOKEN.
      x-callers: [admin]
      responses:
        "200":
          description: docs/operations.md lists them.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns:
    get:
      operationId: listCampaigns
      summary: Every campaign, with the activity of its sensors together
      x-callers: [admin]
      responses:
        "200":
          description: By name.
          content:
            application/json:
              schema:
                type: object
                required: [campaigns]
                properties:
                  campaigns: {type: array, items: {$ref: "#/components/schemas/CampaignOverview"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}:
    parameters:
      - $ref: "#/components/parameters/campaign"
    put:
      operationId: putCampaign
      summary: Create a campaign, or replace its settings. No data is dropped.
      x-callers: [admin]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Settings"}
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        "201": {$ref: "#/components/responses/Settings"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getCampaign
      summary: The settings, in the form that PUT takes
      x-callers: [admin]
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteCampaign
      summary: Delete the campaign with all its readings, sensors, tokens and runs
      x-callers: [admin]
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/sensors:
    parameters:
      - $ref: "#/components/parameters/campaign"
    post:
      operationId: enrolSensors
      summary: Add or update sensors, and give each a new token. Tokens that a sensor already has stay valid.
      x-callers: [admin]
      requestBody: {$ref: "#/components/requestBodies/Roster"}
      responses:
        "201": {$ref: "#/components/responses/Enrolment"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateSensors
      summary: Add or update sensors without making tokens
      x-callers: [admin]
      requestBody: {$ref: "#/components/requestBodies/Roster"}
      responses:
        "200": {$ref: "#/components/responses/Enrolment"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listSensors
      summary: Each sensor's facts, activity and status
      x-callers: [admin]
      responses:
        "200":
          description: By name.
          content:
            application/json:
              schema:
                type: object
                required: [sensors, unknown]
                properties:
                  sensors: {type: array, items: {$ref: "#/components/schemas/SensorOverview"}}
                  unknown:
                    description: The latest 100 names under which only rejected rows have come since the server started.
                    type: array
                    items:
                      allOf:
                        - {type: object, required: [sensor], properties: {sensor: {type: string}}}
                        - $ref: "#/components/schemas/Activity"
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/sensors/{sensor}:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - $ref: "#/components/parameters/sensor"
    get:
      operationId: getSensor
      summary: One sensor's facts, activity and status
      x-callers: [sensor, admin]
      responses:
        "200":
          description: The sensor.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/SensorOverview"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/sensors/{sensor}/token:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - $ref: "#/components/parameters/sensor"
    post:
      operationId: rotateSensorToken
      summary: Replace all of the sensor's tokens with a new one
      x-callers: [admin]
      responses:
        "201": {$ref: "#/components/responses/SensorToken"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: revokeSensorTokens
      summary: Revoke all of the sensor's tokens. Its readings stay.
      x-callers: [admin]
      responses:
        "204": {description: Revoked.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/join:
    parameters:
      - $ref: "#/components/parameters/campaign"
    post:
      operationId: join
      summary: Enrol a new sensor, which the server names, with a join code as the token
      x-callers: [join]
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {model: {type: string}}}
      responses:
        "201": {$ref: "#/components/responses/SensorToken"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/tokens:
    parameters:
      - $ref: "#/components/parameters/campaign"
    post:
      operationId: createToken
      summary: Make a gateway token or a join code
      x-callers: [admin]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [kind]
              properties:
                kind: {enum: [gateway, join]}
                label: {type: string}
                references:
                  description: The references whose readings a gateway may write.
                  type: array
                  items: {type: string}
                uses:
                  description: How many sensors a join code may enrol.
                  type: integer
                  minimum: 1
                  maximum: 100000
                  default: 1000
                expires_at: {$ref: "#/components/schemas/Time"}
      responses:
        "201":
          description: The only time that `token` is shown.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Token"
                  - {type: object, required: [token], properties: {token: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listTokens
      summary: The campaign's tokens, without their secrets
      x-callers: [admin]
      responses:
        "200":
          description: Oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [tokens]
                properties:
                  tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/tokens/{id}:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - {name: id, in: path, required: true, schema: {type: integer}}
    delete:
      operationId: revokeToken
      summary: Revoke one token or join code
      x-callers: [admin]
      responses:
        "204": {description: Revoked.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/readings:
    parameters:
      - $ref: "#/components/parameters/campaign"
    post:
      operationId: postReadings
      summary: Store raw readings. The answer comes once they are on disk, and sending them again is harmless.
      description: The body's first character tells JSON from CSV. The query parameters apply to CSV.
      x-callers: [sensor, gateway, admin]
      parameters:
        - {name: sensor, in: query, description: The sensor of rows that name none., schema: {type: string}}
        - {name: position, in: query, description: "LAT,LON of rows that have none.", schema: {type: string}}
        - {name: zone, in: query, description: "Of times without one: UTC, -05:00, Europe/Paris.", schema: {type: string}}
        - {name: dates, in: query, description: The order of a date's parts., schema: {enum: [dmy, mdy, ymd]}}
        - {name: epoch, in: query, description: The unit of times that are bare numbers., schema: {enum: [s, ms, us, ns]}}
        - {name: decimal, in: query, description: The decimal mark., schema: {enum: [point, comma]}}
        - {name: column, in: query, description: NAME=COLUMN, schema: {type: array, items: {type: string}}}
        - {name: skip, in: query, description: A column to leave out., schema: {type: array, items: {type: string}}}
        - {name: header, in: query, description: "The columns' names, with commas between.", schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/Reading"
                - {type: array, items: {$ref: "#/components/schemas/Reading"}}
          application/x-ndjson:
            schema: {type: string}
          text/csv:
            schema: {type: string}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
        "422": {$ref: "#/components/responses/NoGoodRow"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: exportReadings
      summary: Stream readings by sensor and time, raw and calibrated. A sensor's token gets only its own.
      x-callers: [sensor, admin]
      parameters:
        - {name: sensor, in: query, schema: {type: string}}
        - {name: from, in: query, description: "RFC 3339, Unix seconds or a date.", schema: {type: string}}
        - {name: to, in: query, description: The first moment left out., schema: {type: string}}
        - {name: format, in: query, schema: {enum: [csv, geojson], default: csv}}
        - $ref: "#/components/parameters/withRun"
      responses:
        "200":
          description: >
            sensor, time, lat, lon, the values, then QUANTITY_calibrated and QUANTITY_status. An export that cannot be
            completed ends without its last chunk.
          content:
            text/csv:
              schema: {type: string}
            application/geo+json:
              schema:
                type: object
                required: [type, features]
                properties: {type: {const: FeatureCollection}, features: {type: array, items: {type: object}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: eraseReadings
      summary: Erase readings or arrivals, and what runs told of them. A sensor's token reaches only its own.
      description: The admin must give at least one of sensor, from and to. docs/operations.md has the details.
      x-callers: [sensor, admin]
      parameters:
        - {name: sensor, in: query, schema: {type: string}}
        - {name: from, in: query, description: "RFC 3339, Unix seconds or a date.", schema: {type: string}}
        - {name: to, in: query, description: The first moment kept., schema: {type: string}}
        - {name: resends, in: query, description: Only the admin may accept., schema: {enum: [refuse, accept], default: refuse}}
      responses:
        "200":
          description: They are erased.
          content:
            application/json:
              schema:
                type: object
                required: [erased, overwritten, run]
                properties:
                  erased: {type: integer, description: How many there were.}
                  overwritten: {type: boolean, description: False if their bytes stay in the files until a backup ends.}
                  run: {type: integer, description: The run that follows.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/retention:
    parameters:
      - $ref: "#/components/parameters/campaign"
    put:
      operationId: putRetention
      summary: Have raw readings deleted once they are older than this, starting at once
      x-callers: [admin]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Retention"}
      responses:
        "200": {$ref: "#/components/responses/Retention"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getRetention
      summary: For how long raw readings are kept
      x-callers: [admin]
      responses:
        "200": {$ref: "#/components/responses/Retention"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/airrohr:
    parameters:
      - $ref: "#/components/parameters/campaign"
    post:
      operationId: postAirrohr
      summary: Store one report of Sensor.Community's airrohr firmware, dated by its arrival
      security: [{bearer: []}, {basic: []}, {tokenInQuery: []}]
      x-callers: [sensor, gateway, admin]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sensordatavalues]
              properties:
                esp8266id: {type: string}
                software_version: {type: string}
                sensordatavalues:
                  type: array
                  items: {type: object, properties: {value_type: {type: string}, value: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
        "422": {$ref: "#/components/responses/NoGoodRow"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/runs:
    parameters:
      - $ref: "#/components/parameters/campaign"
    post:
      operationId: requestRun
      summary: Ask for a run that sees everything acknowledged so far. Requests share the run that is queued.
      x-callers: [admin]
      responses:
        "202": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listRuns
      summary: The latest 1000 runs, and older ones whose results are kept
      x-callers: [admin]
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/runs/{run}:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - $ref: "#/components/parameters/run"
    get:
      operationId: getRun
      summary: A run's state, and its outcome for each quantity
      x-callers: [admin]
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/runs/{run}/pin:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - $ref: "#/components/parameters/run"
    put:
      operationId: pinRun
      summary: Keep the run's results for good. It does not change which calibrations are served.
      x-callers: [admin]
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: unpinRun
      summary: Let the run's results be dropped like any other's
      x-callers: [admin]
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/calibrations:
    parameters:
      - $ref: "#/components/parameters/campaign"
    get:
      operationId: listCalibrations
      summary: A record for each sensor and quantity, from the quantity's last good run
      x-callers: [admin]
      parameters:
        - $ref: "#/components/parameters/withRun"
      responses:
        "200": {$ref: "#/components/responses/Calibrations"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/sensors/{sensor}/calibration:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - $ref: "#/components/parameters/sensor"
    get:
      operationId: getCalibration
      summary: The sensor's record for each quantity, with an ETag
      x-callers: [sensor, gateway, admin]
      parameters:
        - {name: If-None-Match, in: header, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Calibrations"}
        "304": {description: The records are still those of that ETag.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/sensors/{sensor}/calibration/history:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - $ref: "#/components/parameters/sensor"
    get:
      operationId: getCalibrationHistory
      summary: The sensor's records from every kept run, oldest first
      x-callers: [sensor, gateway, admin]
      responses:
        "200": {$ref: "#/components/responses/Calibrations"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/field:
    parameters:
      - $ref: "#/components/parameters/campaign"
    get:
      operationId: exportField
      summary: Stream the sensed field of each scene, at visited cells and, with a dictionary, at the others.
      x-callers: [admin]
      parameters:
        - {name: quantity, in: query, description: Only this quantity., schema: {type: string}}
        - {name: from, in: query, description: Only scenes that start at or after this time., schema: {type: string}}
        - {name: to, in: query, description: Only scenes that start before this time., schema: {type: string}}
        - {name: format, in: query, schema: {enum: [csv, geojson], default: csv}}
        - $ref: "#/components/parameters/withRun"
      responses:
        "200":
          description: quantity, time, lat, lon, value, sensors and status of each cell.
          content:
            text/csv:
              schema: {type: string}
            application/geo+json:
              schema: {type: object, required: [type, features]}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/quantities/{quantity}/dictionary:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - {name: quantity, in: path, required: true, schema: {type: string}}
    put:
      operationId: putDictionary
      summary: Set the patterns from which spin-cal, spain-cal and the field build each scene.
      x-callers: [admin]
      requestBody:
        required: true
        description: lat, lon and one column for each atom.
        content:
          text/csv:
            schema: {type: string}
      responses:
        "200": {$ref: "#/components/responses/DictionarySize"}
        "201": {$ref: "#/components/responses/DictionarySize"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getDictionary
      summary: Get the uploaded dictionary.
      x-callers: [admin]
      responses:
        "200":
          description: The dictionary.
          content:
            text/csv:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteDictionary
      summary: Remove the uploaded dictionary.
      x-callers: [admin]
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/arrivals:
    parameters:
      - $ref: "#/components/parameters/campaign"
    post:
      operationId: postArrivals
      summary: Store when microphones heard events. Sent again, an event and microphone's time replaces the earlier one.
      x-callers: [sensor, gateway, admin]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/Arrival"
                - {type: array, items: {$ref: "#/components/schemas/Arrival"}}
          application/x-ndjson:
            schema: {type: string}
          text/csv:
            schema: {type: string}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
        "422": {$ref: "#/components/responses/NoGoodRow"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: exportArrivals
      summary: Stream arrivals by microphone and event. A sensor's token gets only its own.
      x-callers: [sensor, admin]
      parameters:
        - {name: sensor, in: query, schema: {type: string}}
      responses:
        "200":
          description: event, microphone, and time in seconds with nine decimals.
          content:
            text/csv:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/geometry:
    parameters:
      - $ref: "#/components/parameters/campaign"
    get:
      operationId: getGeometry
      summary: Where an array's microphones and sounds are, from the last good run
      x-callers: [admin]
      parameters:
        - $ref: "#/components/parameters/withRun"
      responses:
        "200":
          description: The geometry.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Geometry"
                  - $ref: "#/components/schemas/FromRun"
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/sensors/{sensor}/position:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - $ref: "#/components/parameters/sensor"
    get:
      operationId: getPosition
      summary: One microphone's part of the geometry
      x-callers: [sensor, gateway, admin]
      responses:
        "200":
          description: The microphone.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Microphone"
                  - $ref: "#/components/schemas/FromRun"
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/sensors/{sensor}/peers:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - $ref: "#/components/parameters/sensor"
    get:
      operationId: getPeers
      summary: What a sensor read at its meetings, beside the calibrated values of the others
      x-callers: [admin]
      parameters:
        - {name: quantity, in: query, description: By default the campaign's first., schema: {type: string}}
      responses:
        "200":
          description: A fair sample of up to 300, by time.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Peers"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/network:
    parameters:
      - $ref: "#/components/parameters/campaign"
    get:
      operationId: getNetwork
      summary: Who met whom, and the paths to the references
      x-callers: [admin]
      parameters:
        - {name: quantity, in: query, description: By default the campaign's first., schema: {type: string}}
      responses:
        "200":
          description: By name.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Network"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/map:
    parameters:
      - $ref: "#/components/parameters/campaign"
    get:
      operationId: getMap
      summary: Raw and calibrated means in each cell, for each of 24 hours
      x-callers: [admin]
      parameters:
        - {name: quantity, in: query, description: By default the campaign's first., schema: {type: string}}
        - {name: from, in: query, description: By default the hours end with the newest reading's., schema: {type: string}}
      responses:
        "200":
          description: By time.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/HourlyMap"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/runs/{run}/report:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - $ref: "#/components/parameters/run"
    get:
      operationId: getReport
      summary: One self-contained, printable page with a run's checks and plots, and no positions
      x-callers: [admin]
      responses:
        "200":
          description: The page.
          content:
            text/html:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/publication:
    parameters:
      - $ref: "#/components/parameters/campaign"
    put:
      operationId: putPublication
      summary: Turn the public feed on, or change its rules for the days to come. A run is asked for.
      x-callers: [admin]
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PublicRules"}
      responses:
        "200":
          description: The rules, with every default filled in.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PublicRules"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getPublication
      summary: The public feed's rules
      x-callers: [admin]
      responses:
        "200":
          description: Null while it is off.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PublicRulesOrNull"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deletePublication
      summary: Turn the public feed off. Published days stay frozen.
      x-callers: [admin]
      responses:
        "204": {description: It is off.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/sensors/{sensor}/participation:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - $ref: "#/components/parameters/sensor"
    get:
      operationId: getParticipation
      summary: The campaign's quantities, and a sensor's part in the public feed
      x-callers: [sensor, admin]
      responses:
        "200":
          description: For the volunteer.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Participation"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/sensors/{sensor}/shown-alone:
    parameters:
      - $ref: "#/components/parameters/campaign"
      - $ref: "#/components/parameters/sensor"
    put:
      operationId: showAlone
      summary: Let the public feed show a fixed sensor by itself, in a coarse cell
      x-callers: [sensor, admin]
      responses:
        "204": {description: It will be.}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: stopShowingAlone
      summary: Stop that, and withdraw the cells in which it was shown
      x-callers: [sensor, admin]
      responses:
        "204": {description: They are withdrawn.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/public:
    parameters:
      - $ref: "#/components/parameters/campaign"
    get:
      operationId: getPublicIndex
      summary: What the public feed holds. It is 404 while the feed is off.
      security: []
      x-callers: []
      responses:
        "200":
          description: Its rules and days.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PublicIndex"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/campaigns/{campaign}/public/cells:
    parameters:
      - $ref: "#/components/parameters/campaign"
    get:
      operationId: getPublicCells
      summary: Stream the published cells. Filters choose among whole cells, and never change one.
      security: []
      x-callers: []
      parameters:
        - {name: quantity, in: query, description: Only this quantity., schema: {type: string}}
        - {name: from, in: query, description: Only periods that start at or after this time., schema: {type: string}}
        - {name: to, in: query, description: Only periods that start before this time., schema: {type: string}}
        - {name: format, in: query, schema: {enum: [csv, geojson], default: csv}}
      responses:
        "200":
          description: quantity, unit, from, to, the outline, value, sd, status and kind of each cell.
          content:
            text/csv:
              schema: {type: string}
            application/geo+json:
              schema: {type: object, required: [type, features]}
        default: {$ref: "#/components/responses/Problem"}

  /:
    get:
      operationId: getOrganiserPage
      summary: The organiser's page
      security: []
      x-callers: []
      responses:
        "200":
          description: The page.
          content:
            text/html:
              schema: {type: string}

  /volunteer:
    get:
      operationId: getVolunteerPage
      summary: The volunteer's page
      security: []
      x-callers: []
      responses:
        "200":
          description: The page.
          content:
            text/html:
              schema: {type: string}

  /public:
    get:
      operationId: getPublicPage
      summary: The public map
      security: []
      x-callers: []
      parameters:
        - {name: campaign, in: query, schema: {type: string}}
      responses:
        "200":
          description: The page.
          content:
            text/html:
              schema: {type: string}

  /assets/{file}:
    parameters:
      - {name: file, in: path, required: true, schema: {type: string}}
    get:
      operationId: getAsset
      summary: A script, style sheet or image of the pages
      security: []
      x-callers: []
      responses:
        "200":
          description: The file.
          content:
            text/javascript:
              schema: {type: string}
            text/css:
              schema: {type: string}
            image/svg+xml:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}

  /v1/base-map:
    get:
      operationId: getBaseMap
      summary: The tiles that the pages draw maps on
      security: []
      x-callers: []
      responses:
        "200":
          description: Both are empty if there are none.
          content:
            application/json:
              schema: {type: object, properties: {url: {type: string}, credit: {type: string}}}

  /ping:
    get:
      operationId: influxPing
      summary: InfluxDB's check that the server is up
      security: []
      x-callers: []
      responses:
        "204": {description: It is.}

  /write:
    post:
      operationId: influxWriteV1
      summary: Store readings in InfluxDB 1's line protocol
      security: [{bearer: []}, {basic: []}, {passwordInQuery: []}]
      x-callers: [sensor, gateway, admin]
      parameters:
        - {name: db, in: query, required: true, description: The campaign., schema: {type: string}}
        - $ref: "#/components/parameters/precision"
      requestBody: {$ref: "#/components/requestBodies/LineProtocol"}
      responses:
        "204": {description: Every line is on disk.}
        default: {$ref: "#/components/responses/InfluxError"}

  /api/v2/write:
    post:
      operationId: influxWriteV2
      summary: Store readings in InfluxDB 2's line protocol
      security: [{bearer: []}, {basic: []}, {passwordInQuery: []}]
      x-callers: [sensor, gateway, admin]
      parameters:
        - {name: bucket, in: query, required: true, description: The campaign., schema: {type: string}}
        - $ref: "#/components/parameters/precision"
      requestBody: {$ref: "#/components/requestBodies/LineProtocol"}
      responses:
        "204": {description: Every line is on disk.}
        default:
          description: An error. With 422 and "partial write", the good lines are on disk.
          content:
            application/json:
              schema:
                type: object
                required: [code, message]
                properties: {code: {type: string}, message: {type: string}}

  /query:
    parameters:
      - {name: q, in: query, description: CREATE DATABASE or SHOW DATABASES., schema: {type: string}}
    get:
      operationId: influxQuery
      summary: The statements with which InfluxDB's clients make sure of their database. They change nothing.
      security: [{bearer: []}, {basic: []}, {passwordInQuery: []}]
      x-callers: [sensor, gateway, admin]
      responses:
        "200": {$ref: "#/components/responses/InfluxResults"}
        default: {$ref: "#/components/responses/InfluxError"}
    post:
      operationId: influxQueryByForm
      summary: The same, with the statement in the URL or in a form
      security: [{bearer: []}, {basic: []}, {passwordInQuery: []}]
      x-callers: [sensor, gateway, admin]
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {type: object, properties: {q: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/InfluxResults"}
        default: {$ref: "#/components/responses/InfluxError"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: '"Authorization: Token ..." is taken too.'}
    basic: {type: http, scheme: basic, description: The token is the password. The user name is ignored.}
    passwordInQuery: {type: apiKey, in: query, name: p}
    tokenInQuery: {type: apiKey, in: query, name: token}

  parameters:
    campaign:
      {name: campaign, in: path, required: true, schema: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"}}
    sensor: {name: sensor, in: path, required: true, schema: {type: string}}
    run: {name: run, in: path, required: true, schema: {type: integer}}
    withRun: {name: run, in: query, description: Use this kept run instead of the latest., schema: {type: integer}}
    precision: {name: precision, in: query, schema: {enum: [ns, "n", us, u, ms, s, m, h], default: ns}}

  requestBodies:
    Roster:
      required: true
      description: What a row leaves out stays as it was. One bad row refuses the whole roster.
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/RosterEntry"}}
        text/csv:
          schema: {type: string}
    LineProtocol:
      required: true
      content:
        text/plain:
          schema: {type: string, examples: ["air,sensor=bike-17 lat=50.9513,lon=1.8587,pm25=21.4 1772438410"]}

  responses:
    Problem:
      description: An RFC 9457 problem document. 503 comes with Retry-After.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Settings:
      description: The settings, with every default filled in.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Settings"}
    Retention:
      description: The retention now in force.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Retention"}
    Enrolment:
      description: Each sensor once, in the roster's order. This is the only time that a token is shown.
      content:
        application/json:
          schema:
            type: object
            required: [sensors]
            properties:
              sensors: {type: array, items: {$ref: "#/components/schemas/SensorToken"}}
              notes: {$ref: "#/components/schemas/Texts"}
    SensorToken:
      description: The only time that the token is shown.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/SensorToken"}
    Receipt:
      description: The accepted rows are on disk.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Receipt"}
    NoGoodRow:
      description: Every row was rejected.
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - $ref: "#/components/schemas/Receipt"
    Run:
      description: The run.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Run"
              - type: object
                required: [outcomes]
                properties:
                  outcomes: {type: array, items: {$ref: "#/components/schemas/Outcome"}}
    Calibrations:
      description: The records.
      content:
        application/json:
          schema:
            type: object
            required: [calibrations]
            properties:
              calibrations: {type: array, items: {$ref: "#/components/schemas/Calibration"}}
    DictionarySize:
      description: The dictionary is stored.
      content:
        application/json:
          schema: {type: object, required: [rows, atoms], properties: {rows: {type: integer}, atoms: {type: integer}}}
    InfluxError:
      description: An error. With "partial write", the good lines are on disk.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}}}
    InfluxResults:
      description: The statement's result, which has an `error` if the token has no such campaign.
      content:
        application/json:
          schema: {type: object, required: [results], properties: {results: {type: array, items: {type: object}}}}

  schemas:
    Time: {type: string, format: date-time}
    TimeOrNull: {type: [string, "null"], format: date-time}
    NumberOrNull: {type: [number, "null"]}
    Numbers: {type: array, items: {type: number}}
    Texts: {type: array, items: {type: string}}
    Range:
      description: "[low, high], with null for an open end."
      type: [array, "null"]
      items: {$ref: "#/components/schemas/NumberOrNull"}
      minItems: 2
      maxItems: 2
    Status: {enum: [reference, absolute, inferred, relative, uncalibrated, faulty]}

    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}

    Retention:
      type: object
      properties:
        days: {type: [integer, "null"], minimum: 1, maximum: 36500, description: Null keeps readings for good.}
    Settings:
      type: object
      properties:
        every_s: {type: number, minimum: 1, default: 300, description: How often a run starts if anything changed.}
        quantities: {type: object, additionalProperties: {$ref: "#/components/schemas/Quantity"}}
        array: {$ref: "#/components/schemas/Array"}
        aliases:
          description: Other names for `sensor`, `time`, `lat`, `lon` or any value.
          type: object
          additionalProperties: {$ref: "#/components/schemas/Texts"}

    Quantity:
      type: object
      properties:
        unit: {type: string}
        aliases: {$ref: "#/components/schemas/Texts"}
        distance_m: {type: number, default: 150}
        window_s: {type: number, default: 300}
        reach_m: {type: number, default: 5000}
        max_visits: {type: integer, minimum: 10000, maximum: 200000000, default: 3000000}
        method: {enum: [auto, in-cal, acin-cal, spin-cal, spain-cal, completion, multi-hop], default: auto}
        response: {enum: [linear, offset], default: linear}
        scale: {enum: [linear, decibel], default: linear}
        valid_range: {$ref: "#/components/schemas/Range"}
        covariates: {$ref: "#/components/schemas/Texts"}
        datasheet: {type: object, properties: {offset: {type: number}, gain: {type: number}}}
        mu: {type: number}
        lambda: {type: number}
        atoms: {type: integer}
        confidence: {type: object, additionalProperties: {type: number}, description: By sensor.}

    Array:
      description: Makes the campaign a microphone array, which has no quantities.
      type: object
      properties:
        dimensions: {enum: [2, 3], default: 3}
        speed_m_per_s: {type: number, minimum: 1, default: 343}
        clocks: {enum: [shared, free], default: shared}
        method: {enum: [auto, krekovic, svd, alternating], default: auto}
        anchors: {type: object, additionalProperties: {$ref: "#/components/schemas/Point"}}

    Point: {type: [array, "null"], items: {type: number}, minItems: 2, maxItems: 3}

    Arrival:
      type: object
      required: [event]
      additionalProperties: true
      properties:
        event: {type: [string, number]}
        microphone: {type: string, description: A sensor's own token may leave it out.}
        time: {type: [number, string], description: "Seconds or RFC 3339, kept to the nanosecond."}
        time_ns: {type: [integer, string], description: Instead of `time`.}

    Microphone:
      type: object
      required: [microphone, position, error_m, heard, outliers]
      properties:
        microphone: {type: string}
        position: {$ref: "#/components/schemas/Point"}
        error_m: {type: [number, "null"], description: The expected root mean square distance from the true position.}
        reason: {type: string, description: Why there is no position.}
        anchor: {const: true}
        clock_offset_s: {type: number}
        clock_offset_ns: {type: integer}
        heard: {type: integer}
        outliers: {type: integer}

    Geometry:
      type: object
      required: [dimensions, field, noise_m, warnings, microphones, events]
      properties:
        dimensions: {enum: [2, 3]}
        field: {enum: [near, far, null]}
        noise_m: {$ref: "#/components/schemas/NumberOrNull"}
        warnings: {$ref: "#/components/schemas/Texts"}
        microphones: {type: array, items: {$ref: "#/components/schemas/Microphone"}}
        events:
          type: array
          items:
            type: object
            required: [event, time, time_ns, direction]
            properties:
              event: {type: string}
              time: {$ref: "#/components/schemas/NumberOrNull"}
              time_ns: {type: [integer, "null"]}
              direction: {$ref: "#/components/schemas/Point"}
              position: {$ref: "#/components/schemas/Point"}
              reason: {type: string}

    FromRun:
      type: object
      required: [run, computed_at]
      properties:
        run: {type: [integer, "null"]}
        computed_at: {$ref: "#/components/schemas/TimeOrNull"}

    RosterEntry:
      type: object
      required: [sensor]
      properties:
        sensor: {type: string}
        role: {enum: [sensor, reference]}
        quantities: {$ref: "#/components/schemas/Texts", description: Those that the role is limited to.}
        model: {type: string}
        lat: {type: number}
        lon: {type: number}
        mobile: {type: boolean, description: It no longer has a fixed position.}
        averaging_s: {type: number}
        stamp: {enum: [start, end]}
        from: {type: string, description: "When the model, position or event took effect."}
        event: {enum: [swap, cleaning], description: The calibration starts afresh.}

    SensorToken:
      type: object
      required: [sensor]
      properties:
        sensor: {type: string}
        token: {type: string}

    Token:
      type: object
      required: [id, kind, created_at, expires_at]
      properties:
        id: {type: integer}
        kind: {enum: [sensor, gateway, join]}
        sensor: {type: string}
        label: {type: string}
        references: {$ref: "#/components/schemas/Texts"}
        uses_left: {type: integer}
        created_at: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/TimeOrNull"}

    Activity:
      type: object
      required: [last_contact, newest_reading, accepted, rejected, share_without_fix, last_rejection]
      properties:
        last_contact: {$ref: "#/components/schemas/TimeOrNull", description: When the last upload came.}
        newest_reading: {$ref: "#/components/schemas/TimeOrNull", description: By the readings' own times.}
        accepted: {type: integer, description: Rows. One sent twice counts twice.}
        rejected: {type: integer}
        share_without_fix: {$ref: "#/components/schemas/NumberOrNull"}
        last_rejection:
          type: [object, "null"]
          required: [at, field, message]
          properties: {at: {$ref: "#/components/schemas/Time"}, field: {type: string}, message: {type: string}}

    CampaignOverview:
      allOf:
        - type: object
          required: [campaign, quantities, sensors]
          properties:
            campaign: {type: string}
            quantities: {$ref: "#/components/schemas/Texts"}
            sensors: {type: integer}
        - $ref: "#/components/schemas/Activity"

    SensorFacts:
      type: object
      required: [model, lat, lon]
      properties:
        model: {type: [string, "null"]}
        lat: {$ref: "#/components/schemas/NumberOrNull"}
        lon: {$ref: "#/components/schemas/NumberOrNull"}

    Peers:
      type: object
      required: [comparisons, points]
      properties:
        comparisons: {type: integer}
        points:
          type: array
          items:
            type: object
            properties:
              time: {type: string}
              raw: {type: number}
              calibrated: {type: [number, "null"]}
              peers: {type: number, description: "The references' mean if any were there, or else the sensors'."}
              at_reference: {type: boolean}

    Network:
      type: object
      required: [sensors]
      properties:
        sensors:
          type: array
          items:
            type: object
            properties:
              sensor: {type: string}
              status: {$ref: "#/components/schemas/Status"}
              hops: {type: [integer, "null"]}
              via:
                description: The first step to a reference, as an index into `sensors` and a count of meetings.
                type: [array, "null"]
                items: {type: integer}
              met:
                description: The three that it met most often, in the same form.
                type: array
                items: {type: array, items: {type: integer}}

    HourlyMap:
      type: object
      required: [hours]
      properties:
        hours:
          type: array
          items:
            type: object
            properties:
              from: {type: string}
              readings: {type: integer}
              cells:
                description: Each is south, west, north, east, raw, calibrated and the number of sensors.
                type: array
                items: {type: array, minItems: 7, maxItems: 7, items: {type: [number, "null"]}}

    PublicRules:
      type: object
      properties:
        cell_m: {type: number, minimum: 100, default: 250}
        period_s: {type: integer, minimum: 900, default: 3600, description: It must divide a day.}
        delay_s: {type: integer, minimum: 3600, default: 86400}
        min_sensors: {type: integer, minimum: 3, default: 3}
        trim_m: {type: number, minimum: 100, default: 200}
        stop_s: {type: integer, minimum: 60, maximum: 1800, default: 300}

    PublicRulesOrNull:
      oneOf: [{$ref: "#/components/schemas/PublicRules"}, {type: "null"}]

    PublicIndex:
      type: object
      required: [rules, quantities]
      properties:
        rules: {$ref: "#/components/schemas/PublicRules"}
        quantities:
          type: array
          items:
            type: object
            properties: {quantity: {type: string}, unit: {type: string}, days: {$ref: "#/components/schemas/Texts"}}

    Participation:
      type: object
      required: [quantities, rules, approved, fixed, shown_alone]
      properties:
        quantities: {type: array, items: {type: object, properties: {quantity: {type: string}, unit: {type: string}}}}
        rules: {$ref: "#/components/schemas/PublicRulesOrNull"}
        approved: {type: boolean, description: Whether the admin has named it in a roster.}
        fixed: {type: boolean}
        shown_alone: {type: boolean}

    SensorOverview:
      allOf:
        - $ref: "#/components/schemas/SensorFacts"
        - $ref: "#/components/schemas/Activity"
        - type: object
          required: [sensor, role, quantities, averaging_s, stamp, history, origin, statuses]
          properties:
            sensor: {type: string}
            role: {enum: [sensor, reference]}
            quantities: {$ref: "#/components/schemas/Texts", description: Those that the role is limited to.}
            averaging_s: {type: number}
            stamp: {enum: [start, end]}
            history:
              type: array
              items:
                allOf:
                  - $ref: "#/components/schemas/SensorFacts"
                  - type: object
                    properties: {from: {$ref: "#/components/schemas/TimeOrNull"}, new_hardware: {type: boolean}}
            origin:
              description: From a roster, by a join code, or first seen in a gateway's or the admin's readings.
              enum: [enrolled, joined, seen]
            statuses:
              type: array
              items:
                type: object
                required: [quantity, status]
                properties:
                  quantity: {type: string}
                  status: {$ref: "#/components/schemas/Status"}
                  reason: {type: string}

    Reading:
      type: object
      required: [time]
      properties:
        sensor: {type: string, description: May be left out with a sensor's own token.}
        time: {type: [string, number], description: RFC 3339 or Unix seconds.}
        lat: {$ref: "#/components/schemas/NumberOrNull"}
        lon: {$ref: "#/components/schemas/NumberOrNull"}
      additionalProperties: {$ref: "#/components/schemas/NumberOrNull"}

    Receipt:
      type: object
      required: [accepted, rejected, errors]
      properties:
        accepted: {type: integer}
        rejected: {type: integer}
        errors:
          description: Of the first 100 rejected rows.
          type: array
          items:
            type: object
            required: [row, field, message]
            properties:
              row: {type: integer, description: "From 1: the line of CSV, or the place among JSON readings."}
              field: {type: string}
              message: {type: string}
        notes: {$ref: "#/components/schemas/Texts", description: What was left out or assumed.}

    Run:
      type: object
      required: [run, state, trigger, requested_at, started_at, finished_at, error, pinned, kept]
      properties:
        run: {type: integer}
        state: {enum: [queued, running, done, failed], description: It has failed if every quantity did.}
        trigger: {enum: [request, schedule]}
        requested_at: {$ref: "#/components/schemas/Time"}
        started_at: {$ref: "#/components/schemas/TimeOrNull"}
        finished_at: {$ref: "#/components/schemas/TimeOrNull"}
        error: {type: [string, "null"], description: "Why the run, or any of its quantities, failed."}
        pinned: {type: boolean}
        kept: {type: boolean, description: False once its results have been dropped.}

    Outcome:
      type: object
      required: [quantity, failure, readings, rendezvous, evidence, advice, notes, warnings]
      properties:
        quantity: {type: string}
        failure: {type: [string, "null"]}
        readings: {type: integer}
        rendezvous: {type: integer}
        evidence:
          type: object
          properties:
            held_out: {$ref: "#/components/schemas/HeldOutError"}
            references_left_out:
              type: array
              items:
                type: object
                properties: {reference: {type: string}, error: {$ref: "#/components/schemas/HeldOutError"}}
            colocations:
              type: array
              items:
                type: object
                properties:
                  sensor: {type: string}
                  reference: {type: string}
                  hours: {type: integer}
                  raw: {$ref: "#/components/schemas/Agreement"}
                  calibrated: {$ref: "#/components/schemas/Agreement"}
        advice:
          type: object
          properties:
            distance_m: {$ref: "#/components/schemas/NumberOrNull"}
            window_s: {$ref: "#/components/schemas/NumberOrNull"}
            visits:
              type: array
              items:
                type: object
                properties: {group: {$ref: "#/components/schemas/Texts"}, sensor: {type: string}, reference: {type: string}}
        notes: {$ref: "#/components/schemas/Texts"}
        warnings: {$ref: "#/components/schemas/Texts"}

    HeldOutError:
      type: [object, "null"]
      properties: {count: {type: integer}, rmse_before: {type: number}, rmse_after: {type: number}}

    Agreement:
      type: object
      properties:
        slope: {$ref: "#/components/schemas/NumberOrNull"}
        intercept: {$ref: "#/components/schemas/NumberOrNull"}
        r_squared: {$ref: "#/components/schemas/NumberOrNull"}
        rmse: {$ref: "#/components/schemas/NumberOrNull"}
        nrmse_percent: {$ref: "#/components/schemas/NumberOrNull"}

    Calibration:
      type: object
      required: [sensor, quantity, status, offset, gain, offset_sd, gain_sd, offset_gain_correlation, correction,
                 fitted_range, faults, run, computed_at]
      properties:
        sensor: {type: string}
        quantity: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        reason: {type: string, description: With every status but reference and absolute.}
        offset: {type: number}
        gain: {type: number}
        offset_sd: {$ref: "#/components/schemas/NumberOrNull"}
        gain_sd: {$ref: "#/components/schemas/NumberOrNull"}
        offset_gain_correlation: {$ref: "#/components/schemas/NumberOrNull"}
        correction:
          oneOf:
            - $ref: "#/components/schemas/LinearCorrection"
            - $ref: "#/components/schemas/CovariateCorrection"
        fitted_range: {$ref: "#/components/schemas/Range"}
        rendezvous: {type: integer, description: Only for the admin.}
        hops: {type: [integer, "null"], description: Only for the admin.}
        faults:
          type: array
          items:
            allOf:
              - $ref: "#/components/schemas/Span"
              - {type: object, properties: {reason: {type: string}}}
        stuck_covariates:
          type: array
          items:
            allOf:
              - $ref: "#/components/schemas/Span"
              - {type: object, properties: {name: {type: string}, value: {type: number}}}
        periods:
          description: The parameters through time, if they ever changed.
          type: array
          items:
            type: object
            properties:
              from: {$ref: "#/components/schemas/TimeOrNull"}
              declared: {type: boolean, description: False if the period starts at a jump that the run found.}
              status: {$ref: "#/components/schemas/Status"}
              knots:
                type: array
                items:
                  type: object
                  properties:
                    time: {$ref: "#/components/schemas/TimeOrNull"}
                    offset: {type: number}
                    gain: {type: number}
              covariates: {type: array, items: {$ref: "#/components/schemas/CovariateEffect"}}
        run: {type: [integer, "null"]}
        computed_at: {$ref: "#/components/schemas/TimeOrNull"}

    Span:
      type: object
      properties:
        from: {$ref: "#/components/schemas/TimeOrNull"}
        to: {$ref: "#/components/schemas/TimeOrNull"}

    LinearCorrection:
      description: true = intercept + slope * raw
      type: object
      required: [form, intercept, slope]
      properties:
        form: {const: linear}
        intercept: {type: number}
        slope: {type: number}
        valid_range: {$ref: "#/components/schemas/Range"}

    CovariateCorrection:
      description: true = (raw - offset - the covariates' offsets) / (gain * exp(the sum of their log gains))
      type: object
      required: [form, offset, gain, covariates]
      properties:
        form: {const: covariates}
        offset: {type: number}
        gain: {type: number}
        covariates: {type: array, items: {$ref: "#/components/schemas/CovariateEffect"}}
        valid_range: {$ref: "#/components/schemas/Range"}

    CovariateEffect:
      description: Linear between the knots and flat beyond. The defaults stand in for an absent, invalid or stuck value.
      type: object
      required: [name, valid_range, knots, offset, log_gain, default_offset, default_log_gain]
      properties:
        name: {type: string}
        valid_range: {$ref: "#/components/schemas/Range"}
        knots: {$ref: "#/components/schemas/Numbers"}
        offset: {$ref: "#/components/schemas/Numbers"}
        log_gain: {$ref: "#/components/schemas/Numbers"}
        default_offset: {type: number}
        default_log_gain: {type: number}
        stuck_values: {$ref: "#/components/schemas/Numbers"}
