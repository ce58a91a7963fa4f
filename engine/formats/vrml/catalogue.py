"""The node types that are understood, as a table that `schema` reads.

A line is `Type: field; field; ...`, and may run on in indented lines. A field is a type, one or
more names joined by commas, and a default if that is not zero or empty. ">" before the type marks
an input event and "<" an output event. "@Name" takes over every field of an earlier entry.
Entries that start with "_" exist only to be taken over.
"""

CATALOGUE = """
_Bounded: SFVec3f bboxCenter; SFVec3f bboxSize -1 -1 -1; SFBool visible TRUE; SFBool bboxDisplay
_Bindable: >SFBool bind; <SFBool isBound; <SFTime bindTime
_Placed: SFVec3f center,translation; SFRotation rotation,scaleOrientation; SFVec3f scale 1 1 1

Group: @_Bounded; MFNode children; >MFNode addChildren,removeChildren
StaticGroup: @Group
Transform: @Group; @_Placed
Anchor: @Group; SFString description; MFString parameter,url; SFBool load TRUE
Billboard: @Group; SFVec3f axisOfRotation 0 1 0
Collision: @Group; SFBool collide,enabled TRUE; SFNode proxy; SFString description;
    <SFTime collideTime; <SFBool isActive
Inline: @_Bounded; MFNode children; MFString url; SFBool load TRUE; SFBool global;
    SFString description
LOD: @Group; SFVec3f center; MFFloat range; SFBool forceTransitions; <SFInt32 level
Switch: @Group; SFInt32 whichChoice -1
CADAssembly: @Group; SFString name
CADLayer: @Group; SFString name
CADPart: @Transform; SFString name
CADFace: @_Bounded; SFString name; SFNode shape
LayerSet: SFInt32 activeLayer; MFNode layers; MFInt32 order 0
Layer: @Group; SFBool isPickable,pickable TRUE; MFString objectType "ALL"; SFNode viewport
WorldInfo: MFString info; SFString title

Shape: @_Bounded; SFNode appearance,geometry; SFBool castShadow TRUE
Appearance: SFNode material,backMaterial,texture,textureTransform,fillProperties,lineProperties;
    SFNode pointProperties; MFNode shaders; SFString alphaMode "AUTO"; SFFloat alphaCutoff 0.5
_Emitting: SFColor emissiveColor; SFFloat transparency; SFNode emissiveTexture,normalTexture;
    SFString emissiveTextureMapping,normalTextureMapping; SFFloat normalScale 1
_Occluded: SFNode occlusionTexture; SFString occlusionTextureMapping; SFFloat occlusionStrength 1
Material: @_Emitting; @_Occluded; SFFloat ambientIntensity,shininess 0.2; SFColor specularColor;
    SFColor diffuseColor 0.8 0.8 0.8;
    SFNode ambientTexture,diffuseTexture,shininessTexture,specularTexture;
    SFString ambientTextureMapping,diffuseTextureMapping;
    SFString shininessTextureMapping,specularTextureMapping
TwoSidedMaterial: @Material; SFFloat backAmbientIntensity,backShininess 0.2;
    SFColor backDiffuseColor 0.8 0.8 0.8; SFColor backEmissiveColor,backSpecularColor;
    SFFloat backTransparency; SFBool separateBackColor
UnlitMaterial: @_Emitting; SFColor emissiveColor 1 1 1
PhysicalMaterial: @_Emitting; @_Occluded; SFColor baseColor 1 1 1; SFFloat metallic,roughness 1;
    SFNode baseTexture,metallicRoughnessTexture;
    SFString baseTextureMapping,metallicRoughnessTextureMapping
_Texture: SFBool repeatS,repeatT TRUE; SFNode textureProperties; SFString description
ImageTexture: @_Texture; MFString url; SFBool load TRUE
PixelTexture: @_Texture; SFImage image
TextureTransform: SFVec2f center,translation; SFFloat rotation; SFVec2f scale 1 1;
    SFString mapping

Box: SFVec3f size 2 2 2; SFBool solid TRUE
Cone: SFFloat bottomRadius 1; SFFloat height 2; SFBool side,bottom,solid TRUE
Cylinder: SFFloat radius 1; SFFloat height 2; SFBool side,bottom,top,solid TRUE
Sphere: SFFloat radius 1; SFBool solid TRUE
Coordinate: MFVec3f point
CoordinateDouble: MFVec3d point
Normal: MFVec3f vector
Color: MFColor color
ColorRGBA: MFColorRGBA color
TextureCoordinate: MFVec2f point; SFString mapping
_Vertices: SFNode color,normal,fogCoord; MFNode attrib
_Faces: @_Vertices; SFNode texCoord; SFBool ccw,solid,colorPerVertex,normalPerVertex TRUE
PointSet: @_Vertices; SFNode coord
LineSet: @PointSet; MFInt32 vertexCount
IndexedLineSet: @PointSet; MFInt32 coordIndex,colorIndex; SFBool colorPerVertex TRUE
TriangleSet: @_Faces; SFNode coord
QuadSet: @TriangleSet
TriangleFanSet: @TriangleSet; MFInt32 fanCount
TriangleStripSet: @TriangleSet; MFInt32 stripCount
IndexedTriangleSet: @TriangleSet; MFInt32 index
IndexedTriangleFanSet: @IndexedTriangleSet
IndexedTriangleStripSet: @IndexedTriangleSet
IndexedQuadSet: @IndexedTriangleSet
IndexedFaceSet: @TriangleSet; MFInt32 coordIndex,colorIndex,normalIndex,texCoordIndex;
    SFBool convex TRUE; SFFloat creaseAngle
ElevationGrid: @_Faces; MFFloat height; SFFloat creaseAngle; SFInt32 xDimension,zDimension;
    SFFloat xSpacing,zSpacing 1
Extrusion: SFBool beginCap,endCap,ccw,convex,solid TRUE; SFFloat creaseAngle;
    MFVec2f crossSection 1 1 1 -1 -1 -1 -1 1 1 1; MFRotation orientation 0 0 1 0;
    MFVec2f scale 1 1; MFVec3f spine 0 0 0 0 1 0
Text: MFString string; SFNode fontStyle; MFFloat length; SFFloat maxExtent; SFBool solid;
    <MFVec2f lineBounds; <SFVec3f origin; <SFVec2f textBounds
FontStyle: MFString family "SERIF"; SFBool horizontal,leftToRight,topToBottom TRUE;
    MFString justify "BEGIN"; SFString language; SFFloat size,spacing 1; SFString style "PLAIN"
Arc2D: SFFloat startAngle; SFFloat endAngle 1.5707963267948966; SFFloat radius 1
ArcClose2D: @Arc2D; SFString closureType "PIE"; SFBool solid
Circle2D: SFFloat radius 1
Disk2D: SFFloat innerRadius; SFFloat outerRadius 1; SFBool solid
Polyline2D: MFVec2f lineSegments
Polypoint2D: MFVec2f point
Rectangle2D: SFVec2f size 2 2; SFBool solid
TriangleSet2D: MFVec2f vertices; SFBool solid

_Light: SFFloat ambientIntensity; SFColor color 1 1 1; SFFloat intensity,shadowIntensity 1;
    SFBool on TRUE; SFBool shadows
DirectionalLight: @_Light; SFVec3f direction 0 0 -1; SFBool global
PointLight: @_Light; SFVec3f attenuation 1 0 0; SFVec3f location; SFFloat radius 100;
    SFBool global TRUE
SpotLight: @PointLight; SFVec3f direction 0 0 -1; SFFloat beamWidth 1.570796;
    SFFloat cutOffAngle 0.785398
_View: @_Bindable; SFBool jump TRUE; SFRotation orientation; SFVec3f position 0 0 10;
    SFString description; SFVec3f centerOfRotation; SFBool retainUserOffsets,viewAll;
    SFFloat nearDistance,farDistance -1; SFNode navigationInfo
Viewpoint: @_View; SFFloat fieldOfView 0.7853981633974483
OrthoViewpoint: @_View; MFFloat fieldOfView -1 -1 1 1
NavigationInfo: @_Bindable; MFFloat avatarSize 0.25 1.6 0.75; SFBool headlight TRUE;
    SFFloat speed 1; MFString type "WALK" "ANY"; SFFloat visibilityLimit;
    MFString transitionType "LINEAR"; SFTime transitionTime 1; <SFBool transitionComplete
_Sky: @_Bindable; MFFloat groundAngle,skyAngle; MFColor groundColor; MFColor skyColor 0 0 0;
    SFFloat transparency
Background: @_Sky; MFString backUrl,bottomUrl,frontUrl,leftUrl,rightUrl,topUrl
TextureBackground: @_Sky;
    SFNode backTexture,bottomTexture,frontTexture,leftTexture,rightTexture,topTexture
Fog: @_Bindable; SFColor color 1 1 1; SFString fogType "LINEAR"; SFFloat visibilityRange

_Sensor: SFBool enabled TRUE; SFString description; <SFBool isActive
TimeSensor: @_Sensor; SFTime cycleInterval 1; SFBool loop;
    SFTime startTime,stopTime,pauseTime,resumeTime; <SFTime cycleTime,time,elapsedTime;
    <SFFloat fraction; <SFBool isPaused
TouchSensor: @_Sensor; <SFBool isOver; <SFTime touchTime; <SFVec3f hitNormal,hitPoint;
    <SFVec2f hitTexCoord
_Drag: @_Sensor; SFBool autoOffset TRUE; <SFBool isOver; <SFVec3f trackPoint
CylinderSensor: @_Drag; SFFloat diskAngle 0.262; SFFloat maxAngle -1; SFFloat minAngle,offset;
    SFRotation axisRotation 0 1 0 0; <SFRotation rotation
PlaneSensor: @_Drag; SFVec2f maxPosition -1 -1; SFVec2f minPosition; SFVec3f offset;
    SFRotation axisRotation; <SFVec3f translation
SphereSensor: @_Drag; SFRotation offset 0 1 0 0; <SFRotation rotation
VisibilitySensor: @_Sensor; SFVec3f center,size; <SFTime enterTime,exitTime
ProximitySensor: @VisibilitySensor; <SFVec3f position,centerOfRotation; <SFRotation orientation

_Keyed: >SFFloat fraction; MFFloat key
ColorInterpolator: @_Keyed; MFColor keyValue; <SFColor value
CoordinateInterpolator: @_Keyed; MFVec3f keyValue; <MFVec3f value
CoordinateInterpolator2D: @_Keyed; MFVec2f keyValue; <MFVec2f value
NormalInterpolator: @CoordinateInterpolator
OrientationInterpolator: @_Keyed; MFRotation keyValue; <SFRotation value
PositionInterpolator: @_Keyed; MFVec3f keyValue; <SFVec3f value
PositionInterpolator2D: @_Keyed; MFVec2f keyValue; <SFVec2f value
ScalarInterpolator: @_Keyed; MFFloat keyValue; <SFFloat value
_Spline: SFBool closed,normalizeVelocity
SplinePositionInterpolator: @PositionInterpolator; @_Spline; MFVec3f keyVelocity
SplinePositionInterpolator2D: @PositionInterpolator2D; @_Spline; MFVec2f keyVelocity
SplineScalarInterpolator: @ScalarInterpolator; @_Spline; MFFloat keyVelocity
SquadOrientationInterpolator: @OrientationInterpolator; @_Spline
EaseInEaseOut: @_Keyed; MFVec2f easeInEaseOut; <SFFloat modifiedFraction
BooleanSequencer: @_Keyed; >SFBool next,previous; MFBool keyValue; <SFBool value
IntegerSequencer: @_Keyed; >SFBool next,previous; MFInt32 keyValue; <SFInt32 value
BooleanFilter: >SFBool boolean; <SFBool inputTrue,inputFalse,inputNegate
BooleanToggle: >SFBool boolean; SFBool toggle
BooleanTrigger: >SFTime triggerTime; <SFBool triggerTrue
IntegerTrigger: >SFBool boolean; SFInt32 integerKey -1; <SFInt32 triggerValue
TimeTrigger: >SFBool boolean; <SFTime triggerTime

_Named: SFString name,description
HAnimHumanoid: @Transform; @_Named; MFString info; SFString version; SFInt32 loa -1;
    MFNode joints,segments,sites,skeleton,skin,viewpoints,motions; MFBool motionsEnabled;
    SFNode skinCoord,skinNormal,skinBindingCoords,skinBindingNormals;
    MFVec3f jointBindingPositions,jointBindingScales; MFRotation jointBindingRotations;
    SFString skeletalConfiguration "BASIC"
HAnimJoint: @Transform; @_Named; MFNode displacers; SFRotation limitOrientation;
    MFFloat llimit,ulimit,skinCoordWeight; MFFloat stiffness 0 0 0; MFInt32 skinCoordIndex
HAnimSegment: @Group; @_Named; SFVec3f centerOfMass; SFNode coord; MFNode displacers;
    SFFloat mass; MFFloat momentsOfInertia 0 0 0 0 0 0 0 0 0
HAnimSite: @Transform; @_Named
HAnimDisplacer: @_Named; MFInt32 coordIndex; MFVec3f displacements; SFFloat weight
"""
