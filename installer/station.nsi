; The Windows installer. build.py defines VERSION, SOURCE, ICON and OUT.
;
; Records lie in each user's %LOCALAPPDATA%\TongueStation, which nothing here names. Of the program's
; directory it removes only what it put there, so records that someone keeps beside them stay too.

Unicode true
ManifestDPIAware true
RequestExecutionLevel admin
!ifdef FAST
  SetCompressor zlib
!else
  SetCompressor /SOLID lzma
!endif

!include LogicLib.nsh
!include MUI2.nsh
!include x64.nsh

!define NAME "Tongue Station"
!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\TongueStation"

Name "${NAME}"
OutFile "${OUT}"
; There is no page to choose it: removing _internal is safe only in a directory that is ours.
InstallDir "$PROGRAMFILES64\${NAME}"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

LangString Running ${LANG_ENGLISH} "Close Tongue Station, then try again."
LangString Running ${LANG_SIMPCHINESE} "请先关闭舌象工作站，然后重试。"
LangString Unsuitable ${LANG_ENGLISH} "Tongue Station needs 64-bit Windows."
LangString Unsuitable ${LANG_SIMPCHINESE} "舌象工作站需要 64 位 Windows。"

; A running program cannot be opened for writing. Taking its libraries away would end a visit.
!macro RequireClosed PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(Running)" /SD IDCANCEL IDRETRY`
      Abort
    ${EndIf}
  ${Loop}
!macroend

!macro RemoveProgram
  SetShellVarContext all
  SetRegView 64
  !insertmacro RequireClosed TongueStation.exe
  !insertmacro RequireClosed tongue-station.exe
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\TongueStation.exe"
  Delete "$INSTDIR\tongue-station.exe"
!macroend

Function .onInit
  ${IfNot} ${RunningX64}
    MessageBox MB_ICONSTOP "$(Unsuitable)" /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section
  !insertmacro RemoveProgram ; an upgrade leaves no library of the older version
  SetOutPath "$INSTDIR"
  File /r "${SOURCE}\*"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "$INSTDIR\TongueStation.exe"
  CreateShortcut "$DESKTOP\${NAME}.lnk" "$INSTDIR\TongueStation.exe"
  WriteRegStr HKLM "${KEY}" DisplayName "${NAME}"
  WriteRegStr HKLM "${KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKLM "${KEY}" DisplayIcon "$INSTDIR\TongueStation.exe"
  WriteRegStr HKLM "${KEY}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegDWORD HKLM "${KEY}" NoModify 1
  WriteRegDWORD HKLM "${KEY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\${NAME}.lnk"
  Delete "$DESKTOP\${NAME}.lnk"
  DeleteRegKey HKLM "${KEY}"
SectionEnd
