@echo off
rem Runs mcpvisor from this checkout. It builds once; after a change, delete cli\target\app.
setlocal DisableDelayedExpansion
if exist "%~dp0cli\target\app\lib\mcpvisor.jar" goto run

echo Building mcpvisor. The first time, this downloads its libraries and takes a minute or two. 1>&2
call mvn -B -q -f "%~dp0pom.xml" -Dquick -Dmaven.test.skip -pl cli -am package 1>&2 <nul
if errorlevel 1 goto failed
xcopy /e /i /q /y "%~dp0cli\src\main\dist" "%~dp0cli\target\app" >nul
copy /y "%~dp0cli\target\mcpvisor.jar" "%~dp0cli\target\app\lib" >nul

:run
rem With no call, which would expand the arguments a second time.
"%~dp0cli\target\app\bin\mcpvisor.cmd" %*

:failed
echo The build failed. It needs a JDK, 17 or later, and Maven on the PATH. 1>&2
exit /b 2
